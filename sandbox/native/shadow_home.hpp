#pragma once

#include <filesystem>

#include "sandbox/environment.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// Without mounts, a private folder cannot be at its real path. This builds the home, the caches
/// and a temporary folder below `scratch`, out of symlinks to what the policy shows, and returns
/// `env` pointing there.
Environment build_shadow_home(const Policy& policy, Environment env,
                              const std::filesystem::path& scratch);

}  // namespace verigate::sandbox
