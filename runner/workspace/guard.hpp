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
  /// own state is compared too, for a backend that does not protect it. Hooks in the work tree
  /// always are.
  Guard(const Workspace& workspace, const Survey& survey, std::optional<Tree> view, bool watch_git,
        Progress progress);

  /// Call only when all of a check's processes are dead.
  Boundary inspect();

  /// The tree that checks work on, and its files at the last boundary.
  [[nodiscard]] Tree tree() const { return view_.value_or(survey_.tree()); }
  [[nodiscard]] const Snapshot& latest() const { return view_ ? in_view_ : real_; }

  [[nodiscard]] const std::set<fs::path>& hook_places() const { return hook_places_; }

 private:
  Boundary advance(const Tree& tree, Snapshot& previous) const;
  [[nodiscard]] git::State read_git_state() const;
  void add_git_changes(std::vector<receipts::Change>& changes) const;

  const Workspace& workspace_;
  const Survey& survey_;
  std::optional<Tree> view_;
  Progress progress_;
  Snapshot real_;
  Snapshot in_view_;
  bool watch_git_;
  std::set<fs::path> hook_places_;
  git::State git_state_;
};

}  // namespace verigate::runner
