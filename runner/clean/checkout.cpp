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
#include "runner/clean/catalog.hpp"
#include "runner/clean/proof.hpp"
#include "runner/clean/spares.hpp"
#include "runner/clean/take_over.hpp"
#include "runner/fingerprint/glob.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

using namespace std::chrono_literals;

constexpr const char* kRubbish = "rubbish";

KeptFolder claim_one(const fs::path& real_root, const std::string& kind, const Environment& env,
                     bool& is_first) {
  // Root and a user may share a home, and could not remove each other's files.
  const std::string name = state_name(real_root / (std::to_string(geteuid()) + kind));
  std::optional<KeptFolder> folder;
  for (int number = 1; !folder; ++number) {
    is_first = number == 1;
    explained(env, [&] {
      folder = KeptFolder::claim(state_folder(env), kCheckouts,
                                 is_first ? name : name + "-" + std::to_string(number));
    });
  }
  return std::move(*folder);
}

mode_t mode_for_folders() {
  const mode_t mask = umask(0);
  umask(mask);
  return (kOrdinaryFolder & ~mask) | S_IRWXU;
}

}  // namespace

void explained(const Environment& env, const std::function<void()>& work) {
  try {
    work();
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

Checkout::Checkout(const fs::path& real_root, const Environment& env, const MakeSource& make_source,
                   const std::string& kind)
    : folder_(claim_one(real_root, kind, env, is_kept_)),
      root_(folder_.path() / "files" / real_root.filename()),
      folder_mode_(mode_for_folders()) {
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
    remove_tree(folder_.fd(), kRubbish);
    const os::Fd rubbish = make_folders(folder_.fd(), kRubbish, kPrivateFolder);
    if (status_at(files_.get(), ".git")) move_entry(files_.get(), rubbish.get(), ".git");
    if (status_at(folder_.fd(), "scratch")) move_entry(folder_.fd(), rubbish.get(), "scratch");
    clearing_ = in_background([this] { remove_tree(folder_.fd(), kRubbish); });
    make_folders(folder_.fd(), "scratch", kPrivateFolder);
    // With a catalog, the run may have nothing to check out.
    if (!has_catalog(folder_.fd()))
      renewal_ = in_background([this] {
        return runner::renew(files_.get(), load_inventory(folder_.fd()), {folder_mode_});
      });
    try {
      source_ = make_source({*git, env, scratch(), folder_.fd()}, root_);
      remove_tree(open_folder(folder_.fd(), "scratch").get(), "merge");
    } catch (...) {
      save_renewal();
      throw;
    }
  });
}

Checkout::~Checkout() { save_renewal(); }

Renewal Checkout::renew(std::optional<FileTime> time, int leftovers) {
  if (saving_.valid()) saving_.get();
  if (renewal_.valid()) return renewal_.get();
  RenewalTerms terms = {.folder_mode = folder_mode_, .leftovers = leftovers};
  terms.time = time.value_or(terms.time);
  return runner::renew(files_.get(), load_inventory(folder_.fd()), terms);
}

const Digest& Checkout::recipe() {
  return recipe_ ? *recipe_ : recipe_.emplace(recipe_of(source_, folder_mode_));
}

// Without the files' new stamps, a run that was refused would cost the next one a whole checkout.
void Checkout::save_renewal() noexcept {
  try {
    if (clearing_.valid()) clearing_.wait();
    if (saving_.valid()) saving_.get();
    if (renewal_.valid()) save_inventory(folder_.fd(), renewal_.get().kept);
  } catch (const std::exception&) {
    return;  // The next run writes the files again.
  }
}

/// Takes all its items to be there. `bytes` is what else the folder holds.
void Checkout::note(Inventory inventory, std::uint64_t bytes) {
  receipts::Hasher dependencies;
  for (Item& item : inventory.items) {
    item.is_there = true;
    bytes += room_for(item.content.stamp);
    if (item.is_dependency) dependencies.add(item.path + '\0').add(item.origin.raw());
  }
  dependencies_ = dependencies.finish();
  saving_ = in_background([this, held = std::make_shared<Inventory>(std::move(inventory))] {
    save_inventory(folder_.fd(), std::exchange(*held, {}));
  });
  if (is_kept_) folder_.keep(bytes);
}

void Checkout::ignore_imports(Workspace& workspace, const Imports& imports) {
  // The worktree may ignore them by rules that the checkout lacks.
  for (const Import& import : imports.sources) {
    for (const std::string& path : import.paths) {
      if (imported_.insert(path).second && path.starts_with(workspace.matrix_folder))
        workspace.matrix_ignore.push_back(
            literal_pattern(without_slash(path).substr(workspace.matrix_folder.size())));
    }
  }
}

Baseline Checkout::fill(Workspace& workspace, const Imports& imports, const Environment& env,
                        const Progress& progress) {
  ignore_imports(workspace, imports);
  Baseline baseline;
  explained(env, [&] {
    recipe();
    Items items = items_of(source_);
    add_dependencies(items, imports, workspace.seen_at());
    const auto take = [&](const Items& written) {
      finish_repositories(files_.get(), source_, written);
      return survey(workspace, env);
    };
    const auto judge = [&](const Items& proven) { refuse_damaged(source_, proven, env); };
    baseline =
        write(renew(), std::move(items), imports, workspace.seen_at(), {take, judge}, progress);
    baseline.fingerprint = tree_id(baseline.snapshot.files);
  });
  return baseline;
}

Baseline Checkout::write(Renewal renewal, Items wanted, const Imports& imports,
                         const fs::path& seen_at, const Survey& survey, const Progress& progress) {
  Inventory inventory = {recipe(), std::move(wanted)};
  Items& items = inventory.items;
  std::optional<Spares> spares;
  if (survey.catalog != nullptr)
    spares.emplace(folder_.fd(), files_.get(), RenewalTerms{folder_mode_, renewal.time});
  for (const bool is_afresh : {false, true}) {
    if (is_afresh) {
      survey.start_again();
      save_inventory(folder_.fd(), {});
      renewal = renew(renewal.time);
      for (Item& item : items) item.is_there = false;
    }
    take_over(files_.get(), std::move(renewal.kept), inventory, folder_mode_,
              spares && !is_afresh ? &*spares : nullptr);
    write_covered(root_, source_, items, progress);
    // A whole second apart, for the tools and filesystems that know no less.
    copy_dependencies(files_.get(), items, imports, seen_at, renewal.time - 1s, progress);
    date_covered(files_.get(), items, renewal.time, imports.earlier);
    Baseline baseline = survey.take(items);
    if (!prove(baseline, items, progress)) continue;
    survey.judge(items);
    note(std::move(inventory), spares ? spares->prune(*survey.catalog) : 0);
    return baseline;
  }
  throw Failure(
      ExitCode::kGateFailed,
      "the checkout at " + named(root_) + " does not hold the files that git wrote to it",
      "Point XDG_STATE_HOME at a folder that nothing else writes to, on a filesystem that keeps "
      "case, modes and symlinks.");
}

Baseline Checkout::catalog(std::optional<Baseline> worktree, const Environment& env,
                           const Progress& progress) {
  Baseline baseline;
  explained(env, [&] {
    baseline = catalog_of(source_, {folder_.fd(), scratch() / "unknown", recipe()},
                          std::move(worktree), env, progress);
    if (is_kept_) folder_.keep();
  });
  return baseline;
}

void Checkout::forget_catalog() const {
  if (!has_catalog(folder_.fd())) return;
  remove_catalog(folder_.fd());
  Spares::remove(folder_.fd());
}

void Checkout::tidy(const std::vector<std::string>& ignored) const {
  for (const std::string& path : ignored) {
    const auto import = imported_.lower_bound(path);
    if (import != imported_.end() && import->starts_with(path)) continue;
    const auto [folder, name] = place_of(path);
    try {
      remove_tree(open_folder(AT_FDCWD, root_ / folder).get(), name);
    } catch (const std::system_error&) {
      continue;  // The next run tries again, and reports it.
    }
  }
}

}  // namespace verigate::runner
