// The parts of a policy that depend on what is in the workspace.

#pragma once

#include <optional>
#include <vector>

#include "runner/fingerprint/baseline.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// The owners of another user's checkout, which root could not write to without capabilities.
std::optional<sandbox::Owners> owners_to_act_for(const Workspace& workspace,
                                                 const Baseline& baseline);

/// Rules that let git write to its own folders in a check, and discard what it writes.
std::vector<sandbox::PathRule> git_rules(const Workspace& workspace, const Baseline& baseline);

/// Hides the secrets in the workspace and in its repositories' configuration. A covered file is
/// never hidden: it would seem modified.
void hide_workspace_secrets(sandbox::Policy& policy, const Workspace& workspace,
                            const Baseline& baseline, const Environment& env);

/// Rules that make every covered file unwritable. Ignored folders stay writable, and so do `cwd`
/// and the folders above it, where tools create their caches and build folders.
std::vector<sandbox::PathRule> read_only_rules(const Snapshot& snapshot, const fs::path& root,
                                               const fs::path& cwd);

/// The untracked, ignored files whose names suggest a secret, such as `.env`. Ignored folders are
/// searched within a fixed budget, outermost first; those of dependencies and builds are not.
std::set<fs::path> find_secret_files(const Baseline& baseline, const fs::path& root);

}  // namespace verigate::runner
