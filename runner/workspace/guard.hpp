#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/git/state.hpp"
#include "runner/workspace/survey.hpp"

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
  /// own state is compared too, for a backend that does not protect it.
  Guard(const Workspace& workspace, const Survey& survey, std::optional<Tree> view, bool watch_git,
        Progress progress);

  /// Call only when all of a check's processes are dead.
  Boundary inspect();

  /// The tree that checks work on, and its files at the last boundary.
  [[nodiscard]] Tree tree() const { return view_.value_or(survey_.tree()); }
  [[nodiscard]] const Snapshot& latest() const { return view_ ? in_view_ : real_; }

 private:
  Boundary advance(const Tree& tree, Snapshot& previous) const;
  void add_git_changes(const git::State& before, std::vector<receipts::Change>& changes) const;

  const Workspace& workspace_;
  const Survey& survey_;
  std::optional<Tree> view_;
  Progress progress_;
  Snapshot real_;
  Snapshot in_view_;
  std::optional<git::State> git_state_;
};

}  // namespace verigate::runner
