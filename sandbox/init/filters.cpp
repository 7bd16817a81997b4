// Two small seccomp filters for the Landlock backend. The main filter rejects other architectures.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdlib>

#include <climits>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

using Program = std::vector<sock_filter>;

/// Gives `action` to a call whose argument, as 32 bits on a little-endian machine, is `value`.
void add_case(Program& program, int call, std::size_t argument, int value, std::uint32_t action) {
  const auto offset =
      static_cast<std::uint32_t>(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t));
  program.insert(program.end(),
                 {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call), 0, 3),
                  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(value), 0, 1),
                  BPF_STMT(BPF_RET | BPF_K, action)});
}

int install(Program program, unsigned flags) {
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter = {.len = static_cast<unsigned short>(program.size()),
                             .filter = program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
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
  Program program;
  for (const int call :
       {SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo}) {
    for (const pid_t target : {-1, init, -init, launcher, -launcher, caller, -getpgid(caller)})
      add_case(program, call, 0, target, SECCOMP_RET_ERRNO | EPERM);
  }
  os::check(install(program, 0), "install a seccomp filter");
}

os::Fd intercept_calls(const LaunchPlan& plan) {
  const auto sockets = [&](std::uint32_t action) {
    Program program;
    for (const int family : {AF_INET, AF_INET6}) {
      if (!plan.foundation.host_network) add_case(program, SYS_socket, 0, family, action);
    }
    return program;
  };
  Program program = sockets(SECCOMP_RET_USER_NOTIF);
  // Landlock lets access() say yes to a file that open() then refuses, and git dies of an include
  // that it cannot open. Our answer only spares git; what hides the file is Landlock.
  if (!plan.walls.seemingly_absent.empty()) {
#ifdef SYS_access
    add_case(program, SYS_access, 1, R_OK, SECCOMP_RET_USER_NOTIF);
#endif
    for (const int call : {SYS_faccessat, SYS_faccessat2})
      add_case(program, call, 2, R_OK, SECCOMP_RET_USER_NOTIF);
  }
  os::Fd calls(install(program, SECCOMP_FILTER_FLAG_NEW_LISTENER));
  // A container's runtime may hold the one listener that a process can have.
  if (!calls) os::check(install(sockets(SECCOMP_RET_ERRNO | EPERM), 0), "install a seccomp filter");
  return calls;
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
