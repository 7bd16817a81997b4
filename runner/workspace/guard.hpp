#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/fingerprint/baseline.hpp"
#include "runner/git/state.hpp"
#include "runner/workspace/write_watch.hpp"

namespace verigate::runner {

/// What happened to the workspace while one check ran.
struct Inspection {
  std::optional<Digest> fingerprint;  ///< Empty if a changed file was not read.
  Difference difference;
  std::vector<std::string> new_caches;
  bool changed_outside = false;  ///< Some of the changes are known to be somebody else's.
  /// Files were written and put back while git switched or stashed. They count as changed, or as
  /// touched if the check did that in its own view of git.
  bool git_moved = false;
  std::vector<std::string> stirred_folders;  ///< In which anything came or went.
};

/// What the sandbox keeps every check from changing.
struct Protection {
  bool real_files = false;  ///< As in read-only and isolated runs.
  bool git_state = false;   ///< Hooks in the work tree are compared even so.
};

/// Compares the workspace with its baseline after each check, and when the run ends.
class Guard {
 public:
  /// `view` is the tree that checks work on, if that is not the real one.
  Guard(const Workspace& workspace, const Baseline& baseline, std::optional<Tree> view,
        Protection protection, Progress progress);

  /// Says how many checks will follow. For many on a large tree, listening for writes costs less
  /// than a sweep after each.
  void expect(std::size_t checks);
  /// Looks at all that a check can have changed. Call it only when all its processes are dead.
  /// `check_moved_git` tells that it wrote to one of git_marks(), which leaves no trace outside.
  const Inspection& inspect(bool check_moved_git);
  /// Adds to the last inspection every write to the real files of a read-only or isolated run,
  /// and any that went unheard; inspect() passes over those. No pass stands until this is done.
  /// It works after a stop signal too.
  const Inspection& add_writes();
  [[nodiscard]] const Inspection& last() const { return last_; }

  /// Whether checks work on other files than the user's own.
  [[nodiscard]] bool is_private() const { return view_ || workspace_.original; }
  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  /// The tree that checks work on, and its files as last seen.
  [[nodiscard]] Tree tree() const { return view_.value_or(baseline_.tree()); }
  [[nodiscard]] const Snapshot& latest() const { return or_baseline(view_ ? in_view_ : real_); }
  [[nodiscard]] const Snapshot& real_files() const { return or_baseline(real_); }
  /// What git writes when it switches, stashes or resets.
  [[nodiscard]] std::vector<fs::path> git_marks() const;
  [[nodiscard]] const std::set<fs::path>& hook_places() const { return hook_places_; }

 private:
  [[nodiscard]] const Snapshot& or_baseline(const std::optional<Snapshot>& later) const {
    return later ? *later : baseline_.snapshot;
  }
  Inspection look_at(const Tree& tree, std::optional<Snapshot>& later, bool skip_unwritable) const;
  Inspection look_at_real_files();
  Inspection sweep_watched_files();
  void add_outside_writes(std::map<std::string, receipts::ChangeKind> writes);
  [[nodiscard]] git::State read_git_state() const;
  void add_git_moves(Inspection& found) const;
  void add_git_changes(std::vector<receipts::Change>& changes) const;

  const Workspace& workspace_;
  const Baseline& baseline_;
  std::optional<Tree> view_;
  Protection protection_;
  Progress progress_;
  std::optional<Snapshot> real_;  ///< Empty, as is the next, while the baseline still serves.
  std::optional<Snapshot> in_view_;
  Inspection last_;
  std::set<fs::path> hook_places_;
  git::State git_state_;
  git::State git_moves_;
  std::optional<WriteWatch> watch_;
  bool owes_sweep_ = false;
};

}  // namespace verigate::runner
