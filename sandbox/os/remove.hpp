#pragma once

#include <string>

namespace verigate::sandbox::os {

/// Removes an entry and all below it, however deep or unreadable. Follows no symlink.
void remove_tree(int folder, const std::string& name);

}  // namespace verigate::sandbox::os
