#pragma once

#include <vector>

#include "sandbox/init/protocol.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

// Mounts in the order in which they are made, parents before children. Neither touches a file.

/// The read-only host, /proc and /dev.
std::vector<init::MountStep> plan_base_mounts(const Policy& policy);

/// Those that enforce the policy's rules on top.
std::vector<init::MountStep> plan_mounts(const Policy& policy);

}  // namespace verigate::sandbox
