#pragma once

#include <string>
#include <vector>

namespace verigate::sandbox::os {

struct MountEntry {
  std::string root;  ///< What is mounted, as a path in its own filesystem.
  std::string point;
  std::string type;
  std::string options;  ///< The filesystem's own.
};

/// This process's mounts.
std::vector<MountEntry> mount_table();

}  // namespace verigate::sandbox::os
