#include "runner/workspace/guard.hpp"

#include <algorithm>

#include "runner/base/failure.hpp"
#include "runner/base/parallel.hpp"
#include "runner/base/signals.hpp"
#include "runner/workspace/sweep.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

using receipts::Change;
using receipts::ChangeKind;

namespace {

std::vector<std::string> put_back(const Inspection& found) {
  std::vector<std::string> paths =
      found.difference.touched.empty() ? found.stirred_folders : found.difference.touched;
  std::ranges::replace(paths, std::string(), std::string("."));
  return paths;
}

/// A check may use git as it likes, but what it read may then have been another version.
void add_own_git_moves(Inspection& found, bool in_overlay) {
  if (!found.difference.changes.empty()) return;
  // There, a file that came and went leaves no mark on the real folder.
  if (in_overlay) found.stirred_folders = {""};
  found.difference.touched = put_back(found);
  found.git_moved = !found.difference.touched.empty();
}

}  // namespace

Guard::Guard(const Workspace& workspace, const Baseline& baseline, std::optional<Tree> view,
             Protection protection, Progress progress)
    : workspace_(workspace),
      baseline_(baseline),
      view_(view),
      protection_(protection),
      progress_(std::move(progress)) {
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    for (const fs::path& place : git::hook_places(*repository)) {
      const bool in_work_tree =
          workspace.relative(place) && !os::is_within(place, repository->location.common_dir);
      if (!protection.git_state || in_work_tree) hook_places_.insert(place);
    }
  }
  git_state_ = read_git_state();
  git_moves_ = git::read_moves(baseline.coverage.repositories());
  if (!view_) return;
  if (const auto changes = look_at(*view_, in_view_, false).difference.changes; !changes.empty()) {
    throw Failure(ExitCode::kWorkspaceChanged,
                  name_of(receipts::Reason::kWorkspaceChanged) + ": " +
                      named(changes.front().path) + " changed before the first check started",
                  "Leave the files alone during a run, and run again.");
  }
}

void Guard::expect(std::size_t checks) {
  // Setting the watches and ending them costs about as much as four sweeps.
  constexpr std::size_t kFewChecks = 5;
  constexpr std::size_t kFewFiles = 2000;
  if (!protection_.real_files && checks > kFewChecks && baseline_.snapshot.files.size() > kFewFiles)
    watch_.emplace(workspace_.root, baseline_.snapshot);
}

const Inspection& Guard::inspect(bool check_moved_git) {
  Inspection real = look_at_real_files();
  add_git_changes(real.difference.changes);
  if (real.difference.changes.empty()) add_git_moves(real);
  // From a view no check can reach the real tree, so a change to that is somebody else's.
  const bool out_of_reach = view_ || (real.git_moved && protection_.git_state);
  real.changed_outside |= out_of_reach && !real.difference.changes.empty();
  const bool touched = protection_.real_files && !real.difference.touched.empty();
  last_ = view_ && !real.changed_outside ? look_at(*view_, in_view_, false) : std::move(real);
  if (check_moved_git) add_own_git_moves(last_, tree().upper >= 0);
  return touched ? add_writes() : last_;
}

Inspection Guard::look_at_real_files() {
  if (!watch_) return look_at(baseline_.tree(), real_, protection_.real_files);
  const Snapshot& files = real_files();
  // Only checks write to a checkout, and all that they had open is closed by now.
  const bool stamps_suffice =
      workspace_.original || std::ranges::all_of(files.files, &File::settled);
  const auto is_doubtful = [&](std::size_t i) {
    return files.files[i].links > 1 || watch_->was_opened(i);
  };
  if (!stamps_suffice || !watch_->is_quiet() ||
      !have_their_stamps(baseline_.root.get(), files, is_doubtful))
    return sweep_watched_files();
  owes_sweep_ = true;
  return {.fingerprint = baseline_.fingerprint};
}

Inspection Guard::sweep_watched_files() {
  watch_->mark();
  Inspection found = look_at(baseline_.tree(), real_, false);
  std::vector<Change>& changes = found.difference.changes;
  // A write that was not heard may have come during any check since the last sweep.
  const auto is_unheard = [&](const std::string& path) { return !watch_->has_heard_of(path); };
  if (std::exchange(owes_sweep_, false)) {
    std::erase_if(found.difference.touched, [&](const std::string& path) {
      if (is_unheard(path)) changes.push_back({path, ChangeKind::kModified});
      return !changes.empty() && changes.back().path == path;
    });
    std::ranges::sort(changes, {}, &Change::path);
    found.changed_outside = std::ranges::any_of(changes, is_unheard, &Change::path);
  }
  if (changes.empty()) {
    watch_->resume(real_files());
  } else {
    watch_.reset();
  }
  return found;
}

const Inspection& Guard::add_writes() {
  const int root = baseline_.root.get();
  if (protection_.real_files) add_outside_writes(find_writes(root, baseline_.snapshot));
  if (!std::exchange(owes_sweep_, false)) return last_;
  // After a stop signal no file is read any more. What was heard is the stopped check's doing.
  if (stop_signal() != 0) {
    auto writes = find_writes(root, real_files());
    std::erase_if(writes, [&](const auto& write) { return watch_->has_heard_of(write.first); });
    add_outside_writes(std::move(writes));
    return last_;
  }
  // Ending so many watches takes about as long as the sweep.
  [[maybe_unused]] const auto ended = in_background([this] { watch_.reset(); });
  const Difference unheard = look_at(baseline_.tree(), real_, false).difference;
  std::map<std::string, ChangeKind> writes;
  for (const std::string& path : unheard.touched) writes[path] = ChangeKind::kModified;
  for (const Change& change : unheard.changes) writes[change.path] = change.kind;
  add_outside_writes(std::move(writes));
  return last_;
}

void Guard::add_outside_writes(std::map<std::string, ChangeKind> writes) {
  for (const auto& [path, kind] : writes) {
    // A check of a read-only run can still write through a hard link.
    const File* file = baseline_.snapshot.find(path);
    if (view_ || !protection_.real_files || file == nullptr || file->links == 1)
      last_.changed_outside = true;
  }
  std::erase_if(last_.difference.touched, [&](const auto& path) { return writes.contains(path); });
  for (const Change& known : last_.difference.changes) writes.erase(known.path);
  if (!writes.empty()) last_.fingerprint.reset();
  for (const auto& [path, kind] : writes) last_.difference.changes.push_back({path, kind});
  std::ranges::sort(last_.difference.changes, {}, &Change::path);
}

Inspection Guard::look_at(const Tree& tree, std::optional<Snapshot>& later,
                          bool skip_unwritable) const {
  const Snapshot& previous = or_baseline(later);
  // `previous` has the baseline's fingerprint, since any difference would have ended the run.
  if (is_untouched(tree, previous, skip_unwritable)) return {.fingerprint = baseline_.fingerprint};
  Snapshot next = baseline_.look_again(tree, previous, progress_);
  Inspection found = {.difference = compare(previous, next)};
  if (next.unreadable.empty())
    found.fingerprint =
        found.difference.changes.empty() ? baseline_.fingerprint : tree_id(next.files);
  std::ranges::set_difference(next.caches, previous.caches, std::back_inserter(found.new_caches));
  for (const auto& [folder, was_moved] : changed_folders(baseline_.root.get(), previous, next)) {
    found.stirred_folders.push_back(folder);
    // Where checks cannot write, add_writes() takes it for a change.
    if (was_moved && !protection_.real_files) found.difference.touched.push_back(folder);
  }
  later = std::move(next);
  return found;
}

std::vector<fs::path> Guard::git_marks() const {
  std::vector<fs::path> marks;
  for (const auto& [path, stamp] : git_moves_) {
    if (!git::is_moved_by_commits(path)) marks.emplace_back(path);
  }
  return marks;
}

git::State Guard::read_git_state() const {
  git::State state = git::read_places(hook_places_);
  if (!protection_.git_state) state.merge(git::read_state(baseline_.coverage.repositories()));
  return state;
}

/// A file that was written and is the same again is harmless if a check did it. After a switch or a
/// stash it is likelier that the check read another version, or a file that came and went.
void Guard::add_git_moves(Inspection& found) const {
  std::vector<std::string>& touched = found.difference.touched;
  if (touched.empty() && found.stirred_folders.empty()) return;
  std::vector<Change> changes;
  for (const auto& [path, stamp] : git::read_moves(baseline_.coverage.repositories())) {
    if (stamp != git_moves_.at(path) && (!touched.empty() || !git::is_moved_by_commits(path)))
      changes.push_back({workspace_.relative(path).value_or(path), ChangeKind::kModified});
  }
  if (changes.empty()) return;
  for (const std::string& path : put_back(found)) changes.push_back({path, ChangeKind::kModified});
  touched.clear();
  found.difference.changes = std::move(changes);
  found.git_moved = true;
}

void Guard::add_git_changes(std::vector<Change>& changes) const {
  const git::State after = read_git_state();
  const auto add = [&](const std::string& path, ChangeKind kind) {
    const std::string shown = workspace_.relative(path).value_or(path);
    if (baseline_.snapshot.find(shown) == nullptr && latest().find(shown) == nullptr)
      changes.push_back({shown, kind});
  };
  for (const auto& [path, digest] : git_state_) {
    if (!after.contains(path)) add(path, ChangeKind::kDeleted);
  }
  for (const auto& [path, digest] : after) {
    if (!git_state_.contains(path)) add(path, ChangeKind::kAdded);
    if (git_state_.contains(path) && git_state_.at(path) != digest)
      add(path, ChangeKind::kModified);
  }
}

}  // namespace verigate::runner
