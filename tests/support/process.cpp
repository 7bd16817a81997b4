#include "tests/support/process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "sandbox/os/spawn.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::testing {
namespace {

namespace os = sandbox::os;

os::Fd capture_file() {
  os::Fd file(os::check(memfd_create("capture", MFD_CLOEXEC), "create a memory file"));
  os::check(fcntl(file.get(), F_SETFL, O_APPEND), "prepare a memory file");
  return file;
}

bool become(uid_t user) {
  return setgroups(0, nullptr) == 0 && setgid(user) == 0 && setuid(user) == 0;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Ran& ran) {
  return stream << "exit " << ran.status << "\n" << ran.text();
}

Process::Process(const std::string& script, const Launch& launch)
    : out_(capture_file()), err_(capture_file()) {
  std::vector<std::string> words = {"bash", "--norc", "-eo", "pipefail", "-c", script};
  std::vector<std::string> variables = sandbox::assignments(launch.env);
  const std::vector<char*> argv = os::exec_array(words);
  const std::vector<char*> env = os::exec_array(variables);
  const os::Fd input = os::open_file("/dev/null", O_RDONLY);
  pid_ = os::check(fork(), "fork");
  if (pid_ != 0) return;
  umask(022);
  const bool ready = setsid() >= 0 && dup2(input.get(), 0) == 0 && dup2(out_.get(), 1) == 1 &&
                     dup2(err_.get(), 2) == 2 && (!launch.user || become(*launch.user)) &&
                     chdir(launch.cwd.c_str()) == 0 && std::signal(SIGHUP, SIG_DFL) != SIG_ERR;
  if (ready) execve("/bin/bash", argv.data(), env.data());
  _exit(126);
}

Process::~Process() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  os::wait_for(pid_);
}

void Process::signal(int number) const { os::check(kill(pid_, number), "signal"); }

std::string Process::output_so_far() const { return read_file(out_.proc_path()); }

Ran Process::wait() {
  const int status = os::wait_for(std::exchange(pid_, 0));
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = output_so_far(),
          .err = read_file(err_.proc_path())};
}

Ran shell(const std::string& script, const Launch& launch) {
  return Process(script, launch).wait();
}

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    usleep(10'000);
  }
  return false;
}

}  // namespace verigate::testing
