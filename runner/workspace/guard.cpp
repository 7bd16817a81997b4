#include "runner/workspace/guard.hpp"

#include <algorithm>

#include "runner/failure.hpp"

namespace verigate::runner {

using receipts::Change;
using receipts::ChangeKind;

Guard::Guard(const Workspace& workspace, const Survey& survey, std::optional<Tree> view,
             bool watch_git, Progress progress)
    : workspace_(workspace),
      survey_(survey),
      view_(view),
      progress_(std::move(progress)),
      real_(survey.baseline) {
  if (watch_git) git_state_ = git::read_state(survey.coverage.repositories());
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
  if (git_state_) add_git_changes(*git_state_, boundary.difference.changes);
  if (!view_) return boundary;
  // No check can reach the real tree, so a change to it is somebody else's.
  boundary.changed_outside = !boundary.difference.changes.empty();
  return boundary.changed_outside ? boundary : advance(*view_, in_view_);
}

Boundary Guard::advance(const Tree& tree, Snapshot& previous) const {
  Snapshot next = survey_.look_again(tree, previous, progress_);
  Boundary boundary = {.difference = compare(previous, next)};
  if (next.unreadable.empty()) boundary.fingerprint = tree_id(next.files);
  std::ranges::set_difference(next.caches, previous.caches,
                              std::back_inserter(boundary.new_caches));
  previous = std::move(next);
  return boundary;
}

void Guard::add_git_changes(const git::State& before, std::vector<Change>& changes) const {
  const git::State after = git::read_state(survey_.coverage.repositories());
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
