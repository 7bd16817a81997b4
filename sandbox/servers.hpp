// Opening a policy to servers that are already running.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// Looks the host up now. The result has no addresses if there is no such host, and never one
/// that the proxy would refuse to every policy, such as that of a cloud's metadata service.
Server find_server(const std::string& host, std::uint16_t port);

/// Shows the unix socket that `path` leads to, and lets a command connect to it.
void allow_socket(Policy& policy, const std::filesystem::path& path);

}  // namespace verigate::sandbox
