#pragma once

#include <functional>

#include "sandbox/command.hpp"
#include "sandbox/init/protocol.hpp"
#include "sandbox/native/helper_pool.hpp"
#include "sandbox/native/task_plan.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// Gives a plan's foundation and walls. If it throws, the outcome is a failed set-up.
using Planner = std::function<init::LaunchPlan()>;

/// Gives a whole plan and the command's streams to a helper, and returns its control socket.
using Handover = std::function<int(const init::LaunchPlan&, std::span<const os::Fd>)>;

/// Runs a command through a helper: drains its output, enforces its timeout, and waits until all
/// its processes are dead.
Outcome supervise(const Handover& hand_over, const Planner& planner, const Policy& policy,
                  const Command& command, const Observer& observer);
/// With one of these helpers.
Outcome supervise(HelperPool& helpers, const Planner& planner, const Policy& policy,
                  const Command& command, const Observer& observer);

/// Builds the sandbox, and leaves it with `helpers` for a command to come.
Outcome build_ahead(HelperPool& helpers, const Planner& planner);

/// The outcome of a command whose sandbox could not be set up.
Outcome refusal(const std::string& detail);

}  // namespace verigate::sandbox
