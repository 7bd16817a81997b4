// Two small seccomp filters for the Landlock backend.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>

#include <climits>
#include <seccomp.h>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

/// A call, one of its arguments, and the value that is looked for there.
struct Case {
  int call;
  unsigned argument;
  int value;
};

/// Gives `action` to these cases and allows all else. Returns the listener, if the action has
/// one. Throws std::system_error.
os::Fd install(const std::vector<Case>& cases, std::uint32_t action) {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  int result = seccomp_attr_set(filter.get(), SCMP_FLTATR_API_SYSRAWRC, 1);
  for (const auto& [call, argument, value] : cases) {
    // The kernel ignores the upper half of an int argument, so a match must too.
    const scmp_arg_cmp test = {argument, SCMP_CMP_MASKED_EQ, UINT32_MAX,
                               static_cast<std::uint32_t>(value)};
    if (result == 0) result = seccomp_rule_add_array(filter.get(), action, call, 1, &test);
  }
  if (result == 0) result = seccomp_load(filter.get());
  errno = -result;
  os::check(result, "install a seccomp filter");
  return action == SCMP_ACT_NOTIFY ? os::Fd(seccomp_notify_fd(filter.get())) : os::Fd();
}

/// Empty if it cannot be told.
std::string path_asked_about(const seccomp_notif& question) {
  const bool at = question.data.nr == SYS_faccessat || question.data.nr == SYS_faccessat2;
  const std::string process = "/proc/" + std::to_string(question.pid);
  const os::Fd memory(open((process + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, PATH_MAX> name{};
  if (pread(memory.get(), name.data(), name.size() - 1,
            static_cast<off_t>(question.data.args[at ? 1 : 0])) <= 0)
    return "";
  const std::string path = (name[0] == '/' ? "" : process + "/cwd/") + name.data();
  return realpath(path.c_str(), name.data()) != nullptr ? name.data() : "";
}

}  // namespace

void shield_supervisors() {
  const pid_t init = getppid();
  const pid_t launcher = read_process(std::to_string(init)).value().parent;
  const pid_t caller = read_process(std::to_string(launcher)).value().parent;
  std::vector<Case> signals;
  for (const int call :
       {SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo}) {
    for (const pid_t target : {-1, init, -init, launcher, -launcher, caller, -getpgid(caller)})
      signals.push_back({call, 0, target});
  }
  install(signals, SCMP_ACT_ERRNO(EPERM));
}

os::Fd intercept_calls(const LaunchPlan& plan) {
  std::vector<Case> sockets;
  if (!plan.foundation.host_network)
    sockets = {{SYS_socket, 0, AF_INET}, {SYS_socket, 0, AF_INET6}};
  std::vector<Case> asked = sockets;
  // Landlock lets access() say yes to a file that open() then refuses, and git dies of an include
  // that it cannot open. Our answer only spares git; what hides the file is Landlock.
  if (!plan.walls.seemingly_absent.empty())
    asked.insert(
        asked.end(),
        {{SCMP_SYS(access), 1, R_OK}, {SYS_faccessat, 2, R_OK}, {SYS_faccessat2, 2, R_OK}});
  try {
    return asked.empty() ? os::Fd() : install(asked, SCMP_ACT_NOTIFY);
  } catch (const std::system_error&) {
    // A container's runtime may hold the one listener that a process can have.
    return install(sockets, SCMP_ACT_ERRNO(EPERM));
  }
}

bool answer_call(const os::Fd& calls, const LaunchPlan& plan) {
  seccomp_notif question{};
  if (ioctl(calls.get(), SECCOMP_IOCTL_NOTIF_RECV, &question) != 0) return false;
  // EPERM, because a test that meets EAFNOSUPPORT may skip itself and pass.
  seccomp_notif_resp answer = {.id = question.id, .error = -EPERM};
  const bool is_socket = question.data.nr == SYS_socket;
  if (!is_socket) {
    const bool absent =
        std::ranges::count(plan.walls.seemingly_absent, path_asked_about(question)) > 0;
    answer = {.id = question.id,
              .error = absent ? -ENOENT : 0,
              .flags = absent ? 0 : unsigned{SECCOMP_USER_NOTIF_FLAG_CONTINUE}};
  }
  ioctl(calls.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
  return is_socket;
}

}  // namespace verigate::sandbox::init
