// The guarantees that backends have in common.

#pragma once

#include "sandbox/backend.hpp"

namespace verigate::sandbox {

/// Adds what holds of the network in every sandbox that confines it.
void add_network_guarantees(const Policy& policy, std::set<Guarantee>& enforced);

/// What holds in every sandbox that has its own mounts, processes and network.
std::set<Guarantee> guarantees_of_namespaces(const Policy& policy);

}  // namespace verigate::sandbox
