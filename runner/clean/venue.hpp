#pragma once

#include <memory>

#include "runner/clean/checkout.hpp"
#include "runner/project/project.hpp"
#include "runner/workspace/outputs.hpp"

namespace verigate::runner {

/// A project, and where its commands run: in the worktree, or in a private checkout.
struct Venue {
  /// In a clean run its workspace is the checkout, and its checks have no placements until that is
  /// filled. The results go to the real workspace in any case.
  Project project;
  Workspace real;
  fs::path start;  ///< Where the command was given, in the project's workspace.
  std::unique_ptr<Checkout> checkout;
  /// At the real tree, if the checkout's source rests on that. Only `fix` and a matrix with
  /// `inputs` have a use for it that is worth the memory.
  std::optional<Baseline> first_look;
  bool has_views = false;  ///< The checkout is filled for each check in turn.
  FileTime began{};
  std::chrono::nanoseconds time_taken{};  ///< To open it, which counts as part of the run.

  [[nodiscard]] bool is_bare() const {
    return real.repository && real.root == real.repository->git_dir;
  }
  /// For a checkout. `worktree` lists the real tree's files as they are now.
  [[nodiscard]] FromCheckout way_back(const Baseline& worktree) const;
};

/// It is a checkout if `choice` or `is_clean` says so. Throws Failure or matrix::MatrixError.
Venue open_venue(const Selection& selection, const SourceChoice& choice,
                 const std::function<bool(const matrix::Matrix&)>& is_clean, const Environment& env,
                 const Progress& progress);

/// The real tree's `dependencies`, less what counts as the output of a set-up step.
Import dependencies_of(const Venue& venue, const Environment& env);

}  // namespace verigate::runner
