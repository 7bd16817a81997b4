#include "runner/clean/checkout.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <memory>
#include <system_error>
#include <utility>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/parallel.hpp"
#include "runner/base/signals.hpp"
#include "runner/clean/proof.hpp"
#include "runner/fingerprint/glob.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

using namespace std::chrono_literals;

/// Gives a cause and a remedy to whatever goes wrong in git or on the disk.
template <typename Work>
auto explained(const Environment& env, const Work& work) {
  try {
    return work();
  } catch (const Failure&) {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    constexpr std::uint64_t kLittle = std::uint64_t{16} << 20U;
    const fs::path state = state_folder(env).value_or("");
    struct statvfs disk{};
    const bool is_full =
        statvfs(state.c_str(), &disk) == 0 &&
        (disk.f_bavail * disk.f_frsize < kLittle || (disk.f_files > 0 && disk.f_favail == 0));
    throw Failure(
        ExitCode::kGateFailed,
        std::string("cannot make the clean checkout") +
            (is_full ? ", because the disk is full: " : ": ") + receipts::one_line(error.what()),
        "It needs free space in " + named(state) +
            ": make room, or point XDG_STATE_HOME at another folder." +
            (is_full ? "" : " Otherwise, see whether 'git clone' of this repository works."));
  }
}

KeptFolder claim_one(const fs::path& real_root, const Environment& env, bool& is_first) {
  // Root and a user may share a home, and could not remove each other's files.
  const std::string name = state_name(real_root / std::to_string(geteuid()));
  for (int number = 1;; ++number) {
    is_first = number == 1;
    if (auto folder = KeptFolder::claim(state_folder(env), kCheckouts,
                                        is_first ? name : name + "-" + std::to_string(number)))
      return std::move(*folder);
  }
}

mode_t folder_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return (kOrdinaryFolder & ~mask) | S_IRWXU;
}

}  // namespace

Checkout::Checkout(const fs::path& real_root, const Environment& env, const MakeSource& make_source)
    : folder_(explained(env, [&] { return claim_one(real_root, env, is_kept_); })),
      root_(folder_.path() / "files" / real_root.filename()),
      folder_mode_(folder_mode()) {
  const auto git = sandbox::find_program("git", env, real_root);
  if (!git)
    throw Failure(ExitCode::kRefused, "a clean run needs git, which is not on PATH",
                  "Install git.");
  explained(env, [&] {
    const std::string root = root_.lexically_relative(folder_.path());
    for (const std::string& path : {std::string("files"), root})
      fchmodat(folder_.fd(), path.c_str(), folder_mode_, 0);
    files_ = make_folders(folder_.fd(), root, folder_mode_);
    // Git would obey what a check left in the last run's repository.
    remove_tree(files_.get(), ".git");
    remove_tree(folder_.fd(), "scratch");
    make_folders(folder_.fd(), "scratch", kPrivateFolder);
    renewal_ = in_background([this] { return renew_now(); });
    try {
      source_ = make_source({*git, env, folder_.path() / "scratch", folder_.fd()}, root_);
      remove_tree(open_folder(folder_.fd(), "scratch").get(), "merge");
    } catch (...) {
      save_renewal();
      throw;
    }
  });
}

Checkout::~Checkout() { save_renewal(); }

Renewal Checkout::renew_now() const {
  return renew(files_.get(), load_inventory(folder_.fd()), folder_mode_);
}

// Without the files' new stamps, a run that was refused would cost the next one a whole checkout.
void Checkout::save_renewal() noexcept {
  try {
    if (saving_.valid()) saving_.get();
    if (renewal_.valid()) save_inventory(folder_.fd(), renewal_.get().kept);
  } catch (const std::exception&) {
    return;  // The next run writes the files again.
  }
}

void Checkout::save_meanwhile(Inventory inventory) {
  saving_ = in_background([this, held = std::make_shared<Inventory>(std::move(inventory))] {
    save_inventory(folder_.fd(), std::exchange(*held, {}));
  });
}

Baseline Checkout::fill(Workspace& workspace, const Imports& imports, const Environment& env,
                        const Progress& progress) {
  // The worktree may ignore them by rules that the checkout lacks.
  for (const Import& import : imports.sources) {
    for (const std::string& path : import.paths) {
      if (imported_.insert(path).second && path.starts_with(workspace.matrix_folder))
        workspace.matrix_ignore.push_back(literal_pattern(
            path.substr(0, path.find_last_not_of('/') + 1).substr(workspace.matrix_folder.size())));
    }
  }
  return explained(env, [&] {
    if (saving_.valid()) saving_.get();
    if (auto baseline = try_to_fill(workspace, imports, env, progress)) return std::move(*baseline);
    save_inventory(folder_.fd(), {});
    if (auto baseline = try_to_fill(workspace, imports, env, progress)) return std::move(*baseline);
    throw Failure(
        ExitCode::kGateFailed,
        "the checkout at " + named(root_) + " does not hold the files that git wrote to it",
        "Point XDG_STATE_HOME at a folder that nothing else writes to, on a filesystem that keeps "
        "case, modes and symlinks.");
  });
}

std::optional<Baseline> Checkout::try_to_fill(const Workspace& workspace, const Imports& imports,
                                              const Environment& env, const Progress& progress) {
  const fs::path& seen_at = workspace.seen_at();
  Inventory wanted = {recipe_of(source_, folder_mode_), items_of(source_)};
  Items& items = wanted.items;
  add_dependencies(items, imports, seen_at);
  Renewal renewal = renewal_.valid() ? renewal_.get() : renew_now();
  take_over(files_.get(), std::move(renewal.kept), wanted, folder_mode_);
  write_covered(files_.get(), source_, items, progress);
  // A whole second apart, for the tools and filesystems that know no less.
  copy_dependencies(files_.get(), items, imports, seen_at, renewal.time - 1s, progress);
  finish_covered(files_.get(), source_, items, renewal.time, imports.earlier);

  auto baseline = prove(workspace, source_, items, env, progress);
  if (!baseline) return std::nullopt;
  auto fingerprint = in_background([&] { return tree_id(baseline->snapshot.files); });
  receipts::Hasher dependencies;
  std::uint64_t bytes = 0;
  for (Item& item : items) {
    constexpr std::uint64_t kBlock = 4096;
    item.is_there = true;
    bytes += (item.content.stamp.size / kBlock + 1) * kBlock;
    if (item.is_dependency) dependencies.add(item.path + '\0').add(item.origin.raw());
  }
  dependencies_ = dependencies.finish();
  save_meanwhile(std::move(wanted));
  if (is_kept_) folder_.keep(bytes);
  baseline->fingerprint = fingerprint.get();
  return baseline;
}

void Checkout::tidy(const std::vector<std::string>& ignored) const {
  for (const std::string& path : ignored) {
    const auto import = imported_.lower_bound(path);
    if (import != imported_.end() && import->starts_with(path)) continue;
    const std::string name = path.substr(0, path.find_last_not_of('/') + 1);
    try {
      const std::string_view folder = folder_of(name);
      remove_tree(open_folder(AT_FDCWD, root_ / folder).get(), name.substr(folder.size()));
    } catch (const std::system_error&) {
      continue;  // The next run tries again, and reports it.
    }
  }
}

}  // namespace verigate::runner
