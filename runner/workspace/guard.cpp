#include "runner/workspace/guard.hpp"

#include <algorithm>

#include "runner/failure.hpp"
#include "runner/workspace/sweep.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

using receipts::Change;
using receipts::ChangeKind;

Guard::Guard(const Workspace& workspace, const Survey& survey, std::optional<Tree> view,
             bool watch_git, Progress progress)
    : workspace_(workspace),
      survey_(survey),
      view_(view),
      progress_(std::move(progress)),
      real_(survey.baseline),
      watch_git_(watch_git) {
  for (const git::Repository* repository : survey.coverage.repositories()) {
    for (const fs::path& place : git::hook_places(*repository)) {
      const bool in_work_tree =
          workspace.relative(place) && !os::is_within(place, repository->location.common_dir);
      if (watch_git || in_work_tree) hook_places_.insert(place);
    }
  }
  git_state_ = read_git_state();
  if (!view_) return;
  in_view_ = survey.baseline;
  if (const auto changes = advance(*view_, in_view_).difference.changes; !changes.empty()) {
    throw Failure(ExitCode::kWorkspaceChanged,
                  name_of(receipts::Reason::kWorkspaceChanged) + ": " +
                      named(changes.front().path) + " changed before the first check started",
                  "Leave the files alone during a run, and run again.");
  }
}

Boundary Guard::inspect() {
  Boundary boundary = advance(survey_.tree(), real_);
  add_git_changes(boundary.difference.changes);
  if (!view_) return boundary;
  // No check can reach the real tree, so a change to it is somebody else's.
  boundary.changed_outside = !boundary.difference.changes.empty();
  return boundary.changed_outside ? boundary : advance(*view_, in_view_);
}

Boundary Guard::advance(const Tree& tree, Snapshot& previous) const {
  // Any earlier difference has ended the run.
  if (is_untouched(tree, previous)) return {.fingerprint = survey_.fingerprint};
  Snapshot next = survey_.look_again(tree, previous, progress_);
  Boundary boundary = {.difference = compare(previous, next)};
  if (next.unreadable.empty())
    boundary.fingerprint =
        boundary.difference.changes.empty() ? survey_.fingerprint : tree_id(next.files);
  std::ranges::set_difference(next.caches, previous.caches,
                              std::back_inserter(boundary.new_caches));
  previous = std::move(next);
  return boundary;
}

git::State Guard::read_git_state() const {
  git::State state = git::read_places(hook_places_);
  if (watch_git_) state.merge(git::read_state(survey_.coverage.repositories()));
  return state;
}

void Guard::add_git_changes(std::vector<Change>& changes) const {
  const git::State& before = git_state_;
  const git::State after = read_git_state();
  const auto add = [&](const std::string& path, ChangeKind kind) {
    const std::string shown = workspace_.relative(path).value_or(path);
    if (survey_.baseline.find(shown) == nullptr && latest().find(shown) == nullptr)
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
