#pragma once

#include "runner/gate/gate.hpp"
#include "runner/workspace/journal.hpp"

namespace verigate::runner {

/// Runs fixers and checks in a private checkout, each on the worktree's files and all the edits so
/// far. It changes none of the user's files. Members throw Failure where the fix cannot go on.
class Fixing {
 public:
  Fixing(const Selection& selection, RunOptions options, const Environment& env, Console& console);

  /// Runs that check's fixer, after the checks that it needs.
  void run_fixer(const std::string& check);
  /// Throws unless they all pass.
  void run_checks(const std::vector<std::string>& checks);

  [[nodiscard]] const Edits& edits() const { return edits_; }
  /// For each of those: the worktree's file when a fixer first got it, if there was one.
  [[nodiscard]] const File* as_read(const std::string& path) const;

 private:
  struct Try {
    bool has_passed = false;
    bool exited_with_error = false;  ///< Of its own accord.
    bool made_edits = false;
  };
  Try try_fixer(const std::string& check);
  Venue open_checkout(const std::vector<std::string>& checks);
  RunResult run_trial(Venue& venue);
  void add_edits(Edits more, const Snapshot& worktree);

  const Selection& selection_;
  RunOptions options_;
  const Environment& env_;
  Console& console_;
  Edits edits_;
  std::map<std::string, File> as_read_;
};

/// What its edits mean for the worktree as it is now. Throws Failure if a fixer did not see one of
/// the files as that is. It is in replacements.cpp.
std::vector<Replacement> replacements_for(const Fixing& fixing, const Workspace& workspace);

/// What checks usually need of the ignored files, in gitignore syntax.
const std::vector<std::string>& usual_dependencies();

}  // namespace verigate::runner
