#pragma once

#include <functional>
#include <future>

#include "runner/clean/dependencies.hpp"
#include "runner/store/kept_folder.hpp"

namespace verigate::runner {

/// The private checkout of a clean run, in the state folder. No other run uses it while this lives.
/// Every member throws Failure.
class Checkout {
 public:
  using MakeSource = std::function<Source(const git::Workshop&, const fs::path& root)>;

  /// Takes the one that is kept for the workspace at `real_root` or, if that is in use, one that
  /// will not be kept. It settles what is to be checked, and writes none of those files yet.
  Checkout(const fs::path& real_root, const Environment& env, const MakeSource& make_source);
  ~Checkout();
  Checkout(const Checkout&) = delete;
  Checkout& operator=(const Checkout&) = delete;

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] const Source& source() const { return source_; }

  /// Makes it hold the source's files and the imports, and nothing else, and proves that.
  /// `workspace` is the checkout, and is told to ignore the imports.
  Baseline fill(Workspace& workspace, const Imports& imports, const Environment& env,
                const Progress& progress);

  /// Stands for the dependencies that the last fill() copied.
  [[nodiscard]] const Digest& dependencies() const { return dependencies_; }

  /// Removes those of the ignored paths that hold no import, to free their space. It never fails.
  void tidy(const std::vector<std::string>& ignored) const;

 private:
  [[nodiscard]] Renewal renew_now() const;
  void save_renewal() noexcept;
  void save_meanwhile(Inventory inventory);
  std::optional<Baseline> try_to_fill(const Workspace& workspace, const Imports& imports,
                                      const Environment& env, const Progress& progress);

  bool is_kept_ = true;
  KeptFolder folder_;
  fs::path root_;
  mode_t folder_mode_;
  os::Fd files_;                  ///< The folder at `root_`.
  std::future<Renewal> renewal_;  ///< Goes on while the source is read, until the first fill().
  std::future<void> saving_;      ///< Of the inventory, while the checks run.
  Source source_;
  std::set<std::string> imported_;
  Digest dependencies_;
};

}  // namespace verigate::runner
