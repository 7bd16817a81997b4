#pragma once

#include <functional>

#include "sandbox/command.hpp"
#include "sandbox/init/protocol.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// Runs a command through the helper: drains its output, enforces its timeout, and waits until all
/// its processes are dead. `confinement` gives the plan, less the command and limits; if it throws,
/// the outcome is a failed set-up.
Outcome supervise(const std::function<init::LaunchPlan()>& confinement, const Policy& policy,
                  const Command& command, const Observer& observer);

}  // namespace verigate::sandbox
