#pragma once

#include <string>
#include <vector>

namespace verigate::sandbox {

/// The names of the symlinks in a folder such as /usr/bin whose chains may leave the system's own
/// files. There are hundreds to read, so the answer is kept until the folder changes.
std::vector<std::string> links_out_of_system(const std::string& folder);

}  // namespace verigate::sandbox
