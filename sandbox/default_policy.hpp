#pragma once

#include <filesystem>

#include "sandbox/environment.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// The strict starting point: `workspace` (a real path) writable, the rest of the host read-only,
/// private temporary folders and home, toolchains visible and the host's credentials hidden.
Policy default_policy(const std::filesystem::path& workspace, const Environment& host,
                      Network network);

/// Adds a rule for what `path` leads to, and keeps the symlinks on the way usable. Does nothing if
/// there is no such path.
void add_rule(Policy& policy, const std::filesystem::path& path, Access access);

/// The access that the policy gives to a real path.
Access access_of(const Policy& policy, const std::filesystem::path& path);

}  // namespace verigate::sandbox
