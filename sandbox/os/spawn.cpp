#include "sandbox/os/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {
namespace {

void require(int error, const std::string& program) {
  errno = error;
  if (error != 0) throw_errno("start " + program);
}

}  // namespace

pid_t spawn(const std::string& program, std::vector<std::string> argv, std::vector<std::string> env,
            const std::vector<int>& fds, const std::string& cwd, Session session) {
  posix_spawn_file_actions_t actions;
  require(posix_spawn_file_actions_init(&actions), program);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> owner(
      &actions, posix_spawn_file_actions_destroy);
  // Copies above the target numbers, so that no dup2 overwrites a later source.
  const int count = static_cast<int>(fds.size());
  std::vector<Fd> copies;
  for (const int fd : fds) {
    const int target = static_cast<int>(copies.size());
    copies.emplace_back(check(fcntl(fd, F_DUPFD_CLOEXEC, count), "copy a descriptor"));
    require(posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target), program);
  }
  if (!cwd.empty()) require(posix_spawn_file_actions_addchdir_np(&actions, cwd.c_str()), program);

  posix_spawnattr_t attributes;
  require(posix_spawnattr_init(&attributes), program);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr short kSignals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  constexpr short kApart = kSignals | POSIX_SPAWN_SETSID;
  posix_spawnattr_setflags(&attributes, session == Session::kOwn ? kApart : kSignals);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, &attributes,
                                exec_array(argv).data(), exec_array(env).data());
  posix_spawnattr_destroy(&attributes);
  require(error, program);
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child ? status : -1;
}

}  // namespace verigate::sandbox::os
