#pragma once

#include <functional>
#include <future>

#include "runner/clean/dependencies.hpp"
#include "runner/store/kept_folder.hpp"

namespace verigate::runner {

/// Gives a cause and a remedy to whatever goes wrong in git or on the disk while `work` makes a
/// checkout.
void explained(const Environment& env, const std::function<void()>& work);

/// The private checkout of a clean run, in the state folder. No other run uses it while this lives.
/// Every member throws Failure.
class Checkout {
 public:
  using MakeSource = std::function<Source(const git::Workshop&, const fs::path& root)>;

  /// Takes the one that is kept for the workspace at `real_root` or, if that is in use, one that
  /// will not be kept. It settles what is to be checked, and writes none of those files yet. Each
  /// `kind` has a checkout of its own.
  Checkout(const fs::path& real_root, const Environment& env, const MakeSource& make_source,
           const std::string& kind = "");
  ~Checkout();
  Checkout(const Checkout&) = delete;
  Checkout& operator=(const Checkout&) = delete;

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] const Source& source() const { return source_; }

  /// Makes it hold the source's files and the imports, and nothing else, and proves that.
  /// `workspace` is the checkout, and is told to ignore the imports.
  Baseline fill(Workspace& workspace, const Imports& imports, const Environment& env,
                const Progress& progress);

  /// What the umask leaves of a new folder's permissions.
  [[nodiscard]] mode_t folder_mode() const { return folder_mode_; }

  /// Stands for the dependencies that the last fill() copied.
  [[nodiscard]] const Digest& dependencies() const { return dependencies_; }

  /// Removes those of the ignored paths that hold no import, to free their space. It never fails.
  void tidy(const std::vector<std::string>& ignored) const;

  /// The source's files as it would hold them, and their fingerprint, with none written to it.
  /// `worktree` is as for catalog_of().
  Baseline catalog(std::optional<Baseline> worktree, const Environment& env,
                   const Progress& progress);
  void forget_catalog() const;

  // The parts of fill(), for a Stage. They may throw std::runtime_error too.

  [[nodiscard]] int files() const { return files_.get(); }
  /// A folder beside it, which lasts for one run.
  [[nodiscard]] fs::path scratch() const { return folder_.path() / "scratch"; }
  void ignore_imports(Workspace& workspace, const Imports& imports);
  /// Covered files get `time`, if there is one. `leftovers` is as in RenewalTerms.
  Renewal renew(std::optional<FileTime> time = std::nullopt, int leftovers = -1);
  struct Survey {
    std::function<Baseline(const Items&)> take;  ///< Once the items are written.
    std::function<void(const Items&)> judge;     ///< Once their content is known. It may throw.
    std::function<void()> start_again = [] {};   ///< Before all is written afresh.
    const Snapshot* catalog = nullptr;  ///< If the items are one view of that, among others.
  };
  /// Writes and proves `wanted`. The result has no fingerprint yet.
  Baseline write(Renewal renewal, Items wanted, const Imports& imports, const fs::path& seen_at,
                 const Survey& survey, const Progress& progress);

 private:
  void save_renewal() noexcept;
  void note(Inventory inventory, std::uint64_t bytes);
  const Digest& recipe();

  bool is_kept_ = true;
  KeptFolder folder_;
  fs::path root_;
  mode_t folder_mode_;
  os::Fd files_;                  ///< The folder at `root_`.
  std::future<Renewal> renewal_;  ///< Goes on while the source is read, until the first fill().
  std::future<void> saving_;      ///< Of the inventory, while the checks run.
  std::future<void> clearing_;    ///< Of what the last run left beside the files.
  Source source_;
  std::set<std::string> imported_;
  Digest dependencies_;
  std::optional<Digest> recipe_;
};

}  // namespace verigate::runner
