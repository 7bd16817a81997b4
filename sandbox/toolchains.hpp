#pragma once

#include <filesystem>
#include <set>

#include "sandbox/environment.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

// Brings back the tools that private folders hide. A hidden tool is worse than a missing one: PATH
// would silently find the system's instead. No mask is lifted, and no private folder shown whole.

/// Shows a file read-only, or a folder as a throwaway, if a private folder hides it.
void show(Policy& policy, const std::filesystem::path& path);

/// Makes a throwaway of a folder that would be read-only.
void take_writes(Policy& policy, const std::filesystem::path& folder);

/// The usual toolchains and caches in the home, and the files that choose among their versions.
void show_home_toolchains(Policy& policy, const std::filesystem::path& workspace,
                          const Environment& host);

/// The files outside the workspace, of those shown, that choose among versions. All exist.
std::set<std::filesystem::path> version_selectors(const std::filesystem::path& workspace,
                                                  const Environment& env);

/// The variables that would say where Go's and ccache's own configuration has moved their caches.
Environment configured_caches(const Environment& host);

/// What PATH and the other variables of a command name.
void show_named_toolchains(Policy& policy, const std::filesystem::path& workspace,
                           const Environment& env);

}  // namespace verigate::sandbox
