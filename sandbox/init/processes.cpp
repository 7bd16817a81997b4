// Reaps and signals the processes below this one.

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::init {
namespace {

/// Reaps the children that have ended, and says whether any is left.
bool has_children() {
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) {
  }
  return reaped == 0;
}

}  // namespace

os::Fd watch_children() {
  sigset_t signals;
  sigfillset(&signals);
  os::check(sigprocmask(SIG_SETMASK, &signals, nullptr), "block signals");
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return os::Fd(os::check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch children"));
}

Reaped reap_children(const os::Fd& watch) {
  signalfd_siginfo ignored{};
  while (read(watch.get(), &ignored, sizeof ignored) > 0) {
  }
  Reaped reaped;
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) reaped.statuses[pid] = status;
  reaped.none_left = pid < 0;
  return reaped;
}

std::optional<Process> read_process(const std::string& pid) {
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string text = os::read_setting("/proc/" + pid + "/stat");
  if (text.empty()) return std::nullopt;
  const std::vector<std::string> fields = os::split(text.substr(text.rfind(')') + 1), ' ');
  const auto field = [&](std::size_t number) { return std::stoull(fields.at(number - 3)); };
  return Process{.pid = std::stoi(pid),
                 .parent = static_cast<pid_t>(field(4)),
                 .group = static_cast<pid_t>(field(5)),
                 .threads = field(20),
                 .resident_pages = field(24),
                 .cpu_ticks = field(14) + field(15) + field(16) + field(17)};
}

std::vector<Process> descendants() {
  std::multimap<pid_t, Process> by_parent;
  const os::Fd proc = os::open_file("/proc", O_RDONLY | O_DIRECTORY);
  for (const os::FolderEntry& entry : os::list_folder(proc.get())) {
    if (entry.name.find_first_not_of("0123456789") != std::string::npos) continue;
    if (const auto process = read_process(entry.name)) by_parent.emplace(process->parent, *process);
  }
  std::vector<Process> found = {{.pid = getpid()}};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = by_parent.extract(found[i].pid)) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

void signal_descendants(int signal) {
  // Only the init of a PID namespace of its own may say "everyone".
  if (getpid() == 1) {
    kill(-1, signal);
    return;
  }
  for (const Process& process : descendants()) {
    // A whole group at once outruns any forking. All groups but ours are in the command's sessions.
    if (signal == SIGKILL && process.group > 1 && process.group != getpgrp())
      kill(-process.group, signal);
    kill(process.pid, signal);
  }
}

void kill_descendants() {
  // Orphans come to us as their parents die, so this ends only when the whole tree has.
  while (has_children()) {
    signal_descendants(SIGKILL);
    constexpr useconds_t kPause = 1000;
    usleep(kPause);
  }
}

}  // namespace verigate::sandbox::init
