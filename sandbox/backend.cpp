#include "sandbox/backend.hpp"

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace verigate::sandbox {

unsigned landlock_abi() {
  return static_cast<unsigned>(std::max(
      0L, syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION)));
}

const std::vector<std::string_view>& guarantee_names() {
  static const std::vector<std::string_view> kNames = {
      "no_network",        "path_rules",       "private_temp",
      "private_processes", "no_capabilities",  "seccomp",
      "landlock",          "no_survivors",     "no_host_sockets",
      "no_host_signals",   "nested_rules",     "metadata_rules",
      "private_devices",   "private_loopback", "no_unfiltered_network",
      "loopback"};
  return kNames;
}

}  // namespace verigate::sandbox
