#pragma once

#include "sandbox/command.hpp"
#include "sandbox/init/protocol.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

init::LimitPlan plan_limits(const Limits& limits);

/// Lets root's programs ask for an ordinary user id, if the policy does, by that method.
void plan_stand_in(const Policy& policy, init::StandIn method, init::LaunchPlan& plan);

/// Adds the command, its services, and its ways to what the policy lets it reach.
void plan_task(const Policy& policy, const Command& command, init::LaunchPlan& plan);

}  // namespace verigate::sandbox
