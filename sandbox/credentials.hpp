#pragma once

#include <filesystem>
#include <set>

#include "sandbox/environment.hpp"

namespace verigate::sandbox {

/// The real paths of the files and folders in which this host keeps credentials.
std::set<std::filesystem::path> credential_paths(const Environment& host);

}  // namespace verigate::sandbox
