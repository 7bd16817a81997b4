#include "runner/workspace/guard.hpp"

#include <algorithm>

#include "runner/base/failure.hpp"
#include "runner/workspace/sweep.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

using receipts::Change;
using receipts::ChangeKind;

constexpr std::size_t kWorthPuttingOff = 2000;  // In files.
constexpr std::chrono::seconds kLongestPutOff{1};

/// Through another name, a check could write to it in any mode.
bool can_wait(const File& file) { return file.settled && !file.has_other_names; }

}  // namespace

Guard::Guard(const Workspace& workspace, const Baseline& baseline, std::optional<Tree> view,
             bool watch_git, Progress progress)
    : workspace_(workspace),
      baseline_(baseline),
      view_(view),
      progress_(std::move(progress)),
      watch_git_(watch_git) {
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    for (const fs::path& place : git::hook_places(*repository)) {
      const bool in_work_tree =
          workspace.relative(place) && !os::is_within(place, repository->location.common_dir);
      if (watch_git || in_work_tree) hook_places_.insert(place);
    }
  }
  git_state_ = read_git_state();
  if (!view_) return;
  if (const auto changes = advance(*view_, in_view_).difference.changes; !changes.empty()) {
    throw Failure(ExitCode::kWorkspaceChanged,
                  name_of(receipts::Reason::kWorkspaceChanged) + ": " +
                      named(changes.front().path) + " changed before the first check started",
                  "Leave the files alone during a run, and run again.");
  }
}

Boundary Guard::inspect(bool may_put_off) {
  Boundary boundary = sweep_real_tree(may_put_off);
  add_git_changes(boundary.difference.changes);
  if (!view_) return boundary;
  // No check can reach the real tree, so a change to it is somebody else's.
  boundary.changed_outside = !boundary.difference.changes.empty();
  return boundary.changed_outside ? boundary : advance(*view_, in_view_);
}

void Guard::catch_up() {
  if (!owes_sweep_ || Clock::now() - swept_at_ < kLongestPutOff) return;
  owes_sweep_ = !files_are_untouched(baseline_.root.get(), or_baseline(real_));
  swept_at_ = Clock::now();
}

Boundary Guard::sweep_real_tree(bool may_put_off) {
  // A file that comes and goes leaves no stamp of its own, so folders are looked at every time.
  const Snapshot& known = or_baseline(real_);
  if (may_put_off && known.files.size() > kWorthPuttingOff &&
      Clock::now() - swept_at_ < kLongestPutOff && std::ranges::all_of(known.files, can_wait) &&
      folders_are_untouched(baseline_.root.get(), known)) {
    owes_sweep_ = true;
    return {.fingerprint = baseline_.fingerprint};
  }
  Boundary boundary = advance(baseline_.tree(), real_);
  swept_at_ = Clock::now();
  auto& [changes, touched] = boundary.difference;
  if (!std::exchange(owes_sweep_, false)) return boundary;
  // Such a file's bytes are as they were, but may have differed at a boundary that had no sweep.
  if (changes.empty()) {
    for (std::string& path : std::exchange(touched, {})) changes.push_back({std::move(path)});
  }
  // Adding is all that the check itself can have done.
  boundary.changed_outside = std::ranges::any_of(
      changes, [](const Change& change) { return change.kind != ChangeKind::kAdded; });
  return boundary;
}

Boundary Guard::advance(const Tree& tree, std::optional<Snapshot>& later) const {
  const Snapshot& previous = or_baseline(later);
  // Any earlier difference has ended the run.
  if (is_untouched(tree, previous)) return {.fingerprint = baseline_.fingerprint};
  Snapshot next = baseline_.look_again(tree, previous, progress_);
  Boundary boundary = {.difference = compare(previous, next)};
  if (next.unreadable.empty())
    boundary.fingerprint =
        boundary.difference.changes.empty() ? baseline_.fingerprint : tree_id(next.files);
  std::ranges::set_difference(next.caches, previous.caches,
                              std::back_inserter(boundary.new_caches));
  later = std::move(next);
  return boundary;
}

git::State Guard::read_git_state() const {
  git::State state = git::read_places(hook_places_);
  if (watch_git_) state.merge(git::read_state(baseline_.coverage.repositories()));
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
