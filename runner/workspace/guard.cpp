#include "runner/workspace/guard.hpp"

#include <algorithm>

#include "runner/base/failure.hpp"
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
  // Nobody but the checks writes to a checkout, so one sweep at the end proves what they left
  // alone.
  constexpr std::size_t kWorthWatching = 2000;
  if (workspace.original && !protection.real_files &&
      baseline.snapshot.files.size() > kWorthWatching)
    watch_.emplace().watch(workspace.root, baseline.snapshot);
  if (!view_) return;
  if (const auto changes = look_at(*view_, in_view_, false).difference.changes; !changes.empty()) {
    throw Failure(ExitCode::kWorkspaceChanged,
                  name_of(receipts::Reason::kWorkspaceChanged) + ": " +
                      named(changes.front().path) + " changed before the first check started",
                  "Leave the files alone during a run, and run again.");
  }
}

const Inspection& Guard::inspect(bool check_moved_git) {
  Inspection real = look_at_real_files();
  add_git_changes(real.difference.changes);
  if (real.difference.changes.empty()) add_git_moves(real);
  // From a view no check can reach the real tree, so a change to that is somebody else's.
  const bool out_of_reach = view_ || (real.git_moved && protection_.git_state);
  real.changed_outside = out_of_reach && !real.difference.changes.empty();
  const bool touched = !real.difference.touched.empty();
  last_ = view_ && !real.changed_outside ? look_at(*view_, in_view_, false) : std::move(real);
  if (check_moved_git) add_own_git_moves(last_, tree().upper >= 0);
  return touched ? add_writes() : last_;
}

Inspection Guard::look_at_real_files() {
  owes_sweep_ = watch_ && watch_->is_quiet();
  if (owes_sweep_) return {.fingerprint = baseline_.fingerprint};
  Inspection found = look_at(baseline_.tree(), real_, protection_.real_files);
  if (watch_) watch_->watch(workspace_.root, real_files());
  return found;
}

void Guard::add_unheard_writes() {
  if (!std::exchange(owes_sweep_, false) || stop_signal() != 0 || !last_.difference.changes.empty())
    return;
  Inspection found = look_at(baseline_.tree(), real_, false);
  if (found.difference.changes.empty() && found.difference.touched.empty()) return;
  found.changed_outside = !found.difference.changes.empty();
  last_ = std::move(found);
}

const Inspection& Guard::add_writes() {
  add_unheard_writes();
  if (!protection_.real_files) return last_;
  auto writes = find_writes(baseline_.root.get(), baseline_.snapshot);
  for (const auto& [path, kind] : writes) {
    const File* file = baseline_.snapshot.find(path);
    if (view_ || file == nullptr || file->links == 1) last_.changed_outside = true;
  }
  std::erase_if(last_.difference.touched, [&](const auto& path) { return writes.contains(path); });
  for (const Change& known : last_.difference.changes) writes.erase(known.path);
  if (!writes.empty()) last_.fingerprint.reset();
  for (const auto& [path, kind] : writes) last_.difference.changes.push_back({path, kind});
  std::ranges::sort(last_.difference.changes, {}, &Change::path);
  return last_;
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
