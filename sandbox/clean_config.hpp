// Some tools fail without a configuration file that may also hold credentials. A command gets a
// copy without them.

#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sandbox/environment.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// With no user or password in any URL.
std::string without_userinfo(std::string text);

std::string clean_git_config(std::string_view text);
std::string clean_maven_settings(std::string text);
std::string clean_cargo_config(std::string text);
std::string clean_npm_config(std::string_view text);

/// Replaces a git configuration file, and those that it includes, where they are hidden or hold a
/// credential.
void show_git_config(Policy& policy, const std::filesystem::path& file, const Environment& host);

/// Git's, npm's, Maven's and cargo's configuration for the user and the system.
void show_tool_configs(Policy& policy, const Environment& host);

/// Where pip and uv are to fetch from.
void show_installer_configs(Policy& policy, const Environment& host);

}  // namespace verigate::sandbox
