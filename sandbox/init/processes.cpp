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
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::init {
namespace {

std::optional<pid_t> parent_of(const std::string& pid) {
  const os::Fd file(open(("/proc/" + pid + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 256> buffer{};
  if (!file || read(file.get(), buffer.data(), buffer.size() - 1) <= 0) return std::nullopt;
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string_view text = buffer.data();
  return std::stoi(os::split(text.substr(text.rfind(')') + 1), ' ').at(1));
}

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  const os::Fd proc = os::open_file("/proc", O_RDONLY | O_DIRECTORY);
  for (const os::FolderEntry& entry : os::list_folder(proc.get())) {
    if (entry.name.find_first_not_of("0123456789") != std::string::npos) continue;
    if (const auto parent = parent_of(entry.name)) children.emplace(*parent, std::stoi(entry.name));
  }
  std::vector<pid_t> found = {getpid()};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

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

Reaped reap_children(const os::Fd& watch, pid_t child) {
  signalfd_siginfo ignored{};
  while (read(watch.get(), &ignored, sizeof ignored) > 0) {
  }
  Reaped reaped;
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (pid == child) reaped.status = status;
  }
  reaped.none_left = pid < 0;
  return reaped;
}

void signal_descendants(int signal) {
  // Only the init of a PID namespace of its own may say "everyone".
  if (getpid() == 1) {
    kill(-1, signal);
    return;
  }
  for (const pid_t pid : descendants()) kill(pid, signal);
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
