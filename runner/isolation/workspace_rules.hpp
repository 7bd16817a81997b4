// The parts of a policy that depend on what is in the workspace.

#pragma once

#include <optional>
#include <vector>

#include "runner/fingerprint/baseline.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// Root with no capabilities could not write to another user's checkout, as it can outside.
std::optional<sandbox::Owners> owners_to_act_for(const Workspace& workspace,
                                                 const Baseline& baseline);

/// Rules under which git works, and nothing that it writes lasts.
std::vector<sandbox::PathRule> git_rules(const Workspace& workspace, const Baseline& baseline);

/// Hides the secrets in the workspace and in its repositories' configuration. A covered file is
/// never hidden: it would seem modified.
void hide_workspace_secrets(sandbox::Policy& policy, const Workspace& workspace,
                            const Baseline& baseline, const Environment& env);

}  // namespace verigate::runner
