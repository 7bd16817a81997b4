#pragma once

#include <vector>

#include "sandbox/init/protocol.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// The mounts that enforce a policy, parents before children. Touches no file.
std::vector<init::MountStep> plan_mounts(const Policy& policy);

}  // namespace verigate::sandbox
