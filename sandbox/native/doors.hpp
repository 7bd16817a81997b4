// Where a command finds the servers of its policy. In a network of its own, a name leads to an
// address on the loopback. In the host's, it leads where it does outside.

#pragma once

#include <string>
#include <vector>

#include "sandbox/init/protocol.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

std::vector<init::Door> plan_doors(const Policy& policy, bool own_network);

/// The text of /etc/hosts, such that the servers' names lead to their doors.
std::string hosts_with_doors(const std::string& text, const Policy& policy, bool own_network);

/// Whether the command calls it by an address that is not on the loopback.
bool is_at_outer_address(const Server& server);

}  // namespace verigate::sandbox
