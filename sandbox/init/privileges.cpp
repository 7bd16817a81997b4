#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {

void bound_privileges(std::uint64_t kept) {
  // Root gets the bounding set back at every exec. Where we may not empty it, no_new_privs
  // prevents that.
  for (unsigned capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if ((kept >> capability) % 2 == 0) prctl(PR_CAPBSET_DROP, capability);
  }
}

void drop_privileges(std::uint64_t kept) {
  // An empty inheritable set also empties the ambient one.
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> sets{};
  os::check(syscall(SYS_capget, &header, sets.data()), "read capabilities");
  const std::uint32_t low = static_cast<std::uint32_t>(kept) & sets[0].permitted;
  sets = {{{.effective = low, .permitted = low}, {}}};
  os::check(syscall(SYS_capset, &header, sets.data()), "drop capabilities");
  os::check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
}

void install_seccomp(const std::string& program) {
  std::vector<sock_filter> instructions(program.size() / sizeof(sock_filter));
  std::memcpy(instructions.data(), program.data(), instructions.size() * sizeof(sock_filter));
  const sock_fprog filter = {.len = static_cast<unsigned short>(instructions.size()),
                             .filter = instructions.data()};
  os::check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "install the seccomp filter");
}

}  // namespace verigate::sandbox::init
