// The sandbox cuts a command off from whatever tells it the names of its machine and its user: DNS,
// nscd, sssd, systemd. These put the answers in the files that the C library reads first.

#pragma once

#include <string>
#include <string_view>

#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// The text of /etc/hosts, such that the machine's name leads to the loopback.
std::string hosts_on_loopback(std::string_view text, const std::string& name);

/// Replaces those of /etc/hosts, /etc/passwd and /etc/group that lack something.
void keep_host_names(Policy& policy);

}  // namespace verigate::sandbox
