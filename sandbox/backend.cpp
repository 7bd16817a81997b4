#include "sandbox/backend.hpp"

namespace verigate::sandbox {

const std::vector<std::string_view>& guarantee_names() {
  static const std::vector<std::string_view> kNames = {
      "no_network",      "path_rules", "private_temp", "private_processes",
      "no_capabilities", "seccomp",    "landlock",     "no_survivors"};
  return kNames;
}

}  // namespace verigate::sandbox
