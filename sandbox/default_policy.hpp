#pragma once

#include <filesystem>

#include "sandbox/environment.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// The strict starting point: `workspace` (a real path) writable, the rest of the host read-only,
/// private temporary folders and home, toolchains visible and the host's credentials hidden.
Policy default_policy(const std::filesystem::path& workspace, const Environment& host,
                      Network network);

}  // namespace verigate::sandbox
