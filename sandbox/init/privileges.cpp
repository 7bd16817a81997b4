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
namespace {

static_assert(kAsOwner == (1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER));

/// Of the first 32 capabilities. We never keep a later one.
std::uint32_t permitted() {
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> sets{};
  os::check(syscall(SYS_capget, &header, sets.data()), "read capabilities");
  return sets[0].permitted;
}

void set_capabilities(__user_cap_data_struct low) {
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> sets = {low, {}};
  os::check(syscall(SYS_capset, &header, sets.data()), "drop capabilities");
}

}  // namespace

void bound_privileges(std::uint64_t kept) {
  // Root gets the bounding set back at every exec. Where we may not empty it, no_new_privs
  // prevents that.
  for (unsigned capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if ((kept >> capability) % 2 == 0) prctl(PR_CAPBSET_DROP, capability);
  }
}

void drop_privileges(std::uint64_t kept) {
  // An empty inheritable set also empties the ambient one.
  const std::uint32_t low = static_cast<std::uint32_t>(kept) & permitted();
  set_capabilities({.effective = low, .permitted = low});
  os::check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
}

void pass_on_privileges(std::uint64_t kept) {
  drop_privileges(kept);
  const std::uint32_t low = permitted();
  set_capabilities({.effective = low, .permitted = low, .inheritable = low});
  for (unsigned capability = 0; (low >> capability) != 0; ++capability) {
    if ((low >> capability) % 2 != 0)
      os::check(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0), "keep a capability");
  }
}

bool has_privileges(std::uint64_t wanted) { return (permitted() & wanted) == wanted; }

void raise_privileges() {
  const std::uint32_t low = permitted();
  set_capabilities({.effective = low, .permitted = low});
}

void install_seccomp(const std::string& program) {
  std::vector<sock_filter> instructions(program.size() / sizeof(sock_filter));
  std::memcpy(instructions.data(), program.data(), instructions.size() * sizeof(sock_filter));
  const sock_fprog filter = {.len = static_cast<unsigned short>(instructions.size()),
                             .filter = instructions.data()};
  os::check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "install the seccomp filter");
}

}  // namespace verigate::sandbox::init
