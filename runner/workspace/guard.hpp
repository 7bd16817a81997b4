#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/fingerprint/baseline.hpp"
#include "runner/git/state.hpp"

namespace verigate::runner {

/// What happened to the workspace since the last boundary.
struct Boundary {
  std::optional<Digest> fingerprint;  ///< Empty if a file could not be read.
  Difference difference;
  std::vector<std::string> new_caches;
  bool changed_outside = false;
};

/// Examines the workspace between checks.
class Guard {
 public:
  /// `view` is the tree that checks work on, if that is not the real one. With `watch_git`, git's
  /// own state is compared too, for a backend that does not protect it. Hooks in the work tree
  /// always are.
  Guard(const Workspace& workspace, const Baseline& baseline, std::optional<Tree> view,
        bool watch_git, Progress progress);

  /// Call only when all of a check's processes are dead. With `may_put_off`, the caller says that
  /// no check can write to the real files, and that a later boundary will decide the run. In a
  /// large tree, quick checks then share one sweep.
  Boundary inspect(bool may_put_off);
  /// Call now and then while a check runs, so that no sweep is put off for long.
  void catch_up();

  /// The tree that checks work on, and its files at the last boundary.
  [[nodiscard]] Tree tree() const { return view_.value_or(baseline_.tree()); }
  [[nodiscard]] const Snapshot& latest() const { return or_baseline(view_ ? in_view_ : real_); }
  [[nodiscard]] const std::set<fs::path>& hook_places() const { return hook_places_; }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] const Snapshot& or_baseline(const std::optional<Snapshot>& later) const {
    return later ? *later : baseline_.snapshot;
  }
  Boundary sweep_real_tree(bool may_put_off);
  Boundary advance(const Tree& tree, std::optional<Snapshot>& later) const;
  [[nodiscard]] git::State read_git_state() const;
  void add_git_changes(std::vector<receipts::Change>& changes) const;

  const Workspace& workspace_;
  const Baseline& baseline_;
  std::optional<Tree> view_;
  Progress progress_;
  std::optional<Snapshot> real_;  ///< Empty, as is the next, while the baseline still serves.
  std::optional<Snapshot> in_view_;
  Clock::time_point swept_at_ = Clock::now();
  bool owes_sweep_ = false;
  bool watch_git_;
  std::set<fs::path> hook_places_;
  git::State git_state_;
};

}  // namespace verigate::runner
