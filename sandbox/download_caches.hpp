#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "sandbox/environment.hpp"

namespace verigate::sandbox {

/// Where package managers keep what they fetch, whether or not it is there yet. None lies in
/// another, and none is a folder of programs on PATH.
std::set<std::filesystem::path> download_caches(const Environment& host);

/// The host's variables that tell package managers where and how to fetch, less any credential.
Environment installer_variables(const Environment& host);

}  // namespace verigate::sandbox
