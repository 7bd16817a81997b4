// Landlock can only grant, and a grant covers all below its path.

#pragma once

#include <vector>

#include "sandbox/backend.hpp"
#include "sandbox/init/protocol.hpp"

namespace verigate::sandbox {

/// A filtered network in which no host can be allowed is as good as none.
bool needs_proxy(const Policy& policy);

std::vector<Obstacle> landlock_obstacles(const Policy& policy);

/// Fills in the plan's grants. A folder that holds something closed is granted entry by entry.
void plan_grants(const Policy& policy, init::LaunchPlan& plan);

}  // namespace verigate::sandbox
