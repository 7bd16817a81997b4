#include "runner/workspace/guard.hpp"

#include <algorithm>

#include "runner/base/failure.hpp"
#include "runner/workspace/sweep.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

using receipts::Change;
using receipts::ChangeKind;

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
  if (!view_) return;
  if (const auto changes = look_at(*view_, in_view_, false).difference.changes; !changes.empty()) {
    throw Failure(ExitCode::kWorkspaceChanged,
                  name_of(receipts::Reason::kWorkspaceChanged) + ": " +
                      named(changes.front().path) + " changed before the first check started",
                  "Leave the files alone during a run, and run again.");
  }
}

const Inspection& Guard::inspect() {
  Inspection real = look_at(baseline_.tree(), real_, protection_.real_files);
  add_git_changes(real.difference.changes);
  // From a view no check can reach the real tree, so a change to that is somebody else's.
  real.changed_outside = view_ && !real.difference.changes.empty();
  return last_ =
             view_ && !real.changed_outside ? look_at(*view_, in_view_, false) : std::move(real);
}

const Inspection& Guard::finish() {
  if (!protection_.real_files || last_.changed_outside) return last_;
  std::vector<Change> writes = find_writes(baseline_.root.get(), baseline_.snapshot);
  const bool outside = std::ranges::any_of(writes, [&](const Change& write) {
    return view_ || !baseline_.snapshot.find(write.path)->has_other_names;
  });
  // A write through a hard link may be the check's own, of which inspect() knows more.
  if (outside || (!writes.empty() && last_.difference.changes.empty()))
    last_ = {.difference = {.changes = std::move(writes)}, .changed_outside = outside};
  return last_;
}

Inspection Guard::look_at(const Tree& tree, std::optional<Snapshot>& later, bool read_only) const {
  const Snapshot& previous = or_baseline(later);
  // `previous` has the baseline's fingerprint, since any difference would have ended the run.
  if (is_untouched(tree, previous, read_only)) return {.fingerprint = baseline_.fingerprint};
  Snapshot next = baseline_.look_again(tree, previous, progress_);
  Inspection found = {.difference = compare(previous, next)};
  if (next.unreadable.empty())
    found.fingerprint =
        found.difference.changes.empty() ? baseline_.fingerprint : tree_id(next.files);
  std::ranges::set_difference(next.caches, previous.caches, std::back_inserter(found.new_caches));
  later = std::move(next);
  return found;
}

git::State Guard::read_git_state() const {
  git::State state = git::read_places(hook_places_);
  if (!protection_.git_state) state.merge(git::read_state(baseline_.coverage.repositories()));
  return state;
}

void Guard::add_git_changes(std::vector<Change>& changes) const {
  const git::State& before = git_state_;
  const git::State after = read_git_state();
  const auto add = [&](const std::string& path, ChangeKind kind) {
    const std::string shown = workspace_.relative(path).value_or(path);
    if (baseline_.snapshot.find(shown) == nullptr && latest().find(shown) == nullptr)
      changes.push_back({shown, kind});
  };
  for (const auto& [path, digest] : before) {
    if (!after.contains(path)) add(path, ChangeKind::kDeleted);
  }
  for (const auto& [path, digest] : after) {
    if (!before.contains(path)) {
      add(path, ChangeKind::kAdded);
    } else if (before.at(path) != digest) {
      add(path, ChangeKind::kModified);
    }
  }
}

}  // namespace verigate::runner
