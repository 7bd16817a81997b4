// Sheds what a process inherits from whoever started the gate.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {

void reset_signals() {
  // All zeros is SIG_DFL. The raw call also reaches the two signals that libc keeps for itself.
  constexpr std::array<unsigned long, 4> kDefaultAction{};
  constexpr std::size_t kSetBytes = 8;
  for (int signal = 1; signal < NSIG; ++signal) {
    syscall(SYS_rt_sigaction, signal, kDefaultAction.data(), nullptr, kSetBytes);
  }
  os::check(syscall(SYS_rt_sigprocmask, SIG_SETMASK, kDefaultAction.data(), nullptr, kSetBytes),
            "unblock signals");
}

void close_descriptors_from(int first) {
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  const os::Fd folder = os::open_file("/proc/self/fd", O_RDONLY | O_DIRECTORY);
  for (const os::FolderEntry& entry : os::list_folder(folder.get())) {
    const int fd = std::stoi(entry.name);
    if (fd >= first && fd != folder.get()) close(fd);
  }
}

void detach_standard_input() {
  // Opened afresh: through the host's own /dev/null, root could still change the device's mode.
  os::check(dup2(os::open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO),
            "replace standard input");
}

void forbid_core_dumps() {
  // The kernel pipes dumps to a host program even under a limit of 0. A limit of 1 stops that.
  const os::Fd pattern(open("/proc/sys/kernel/core_pattern", O_RDONLY | O_CLOEXEC));
  constexpr rlimit kOne = {1, 1};
  constexpr rlimit kZero = {0, 0};
  if (pattern && os::read_all(pattern.get(), 1) == "|" && setrlimit(RLIMIT_CORE, &kOne) == 0)
    return;
  os::check(setrlimit(RLIMIT_CORE, &kZero), "forbid core dumps");
}

}  // namespace verigate::sandbox::init
