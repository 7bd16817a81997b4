// The actions that the probe tries, so that it needs no other program.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

constexpr unsigned kPatienceSeconds = 20;

std::string result_of(bool succeeded) { return succeeded ? "ok" : strerrorname_np(errno); }

std::string read_file(const std::string& path) {
  const os::Fd file(open(path.c_str(), O_RDONLY));
  char byte = 0;
  const ssize_t got = file ? read(file.get(), &byte, 1) : -1;
  return got == 0 ? "empty" : result_of(got > 0);
}

/// The daemon holds a lock on the file, in which it is named, until the file is removed.
std::string leave_daemon(const std::string& path) {
  const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  os::check(flock(file.get(), LOCK_EX), "lock");
  os::Pipe started = os::make_pipe();
  if (os::check(fork(), "fork") != 0) {
    started.write = {};
    return os::read_all(started.read.get(), 1).empty() ? "no daemon" : "ok";
  }
  if (daemon(0, 0) != 0) _exit(1);
  alarm(kPatienceSeconds);
  os::write_all(file.get(), std::to_string(getpid()));
  os::write_all(started.write.get(), "+");
  constexpr useconds_t kPause = 5000;
  while (access(path.c_str(), F_OK) == 0) usleep(kPause);
  _exit(0);
}

std::string try_action(const std::string& action, const std::string& target) {
  if (action == "read") return read_file(target);
  if (action == "write")
    return result_of(
        static_cast<bool>(os::Fd(open(target.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR))));
  if (action == "variable") return getenv(target.c_str()) != nullptr ? "ok" : "unset";
  return action == "daemon" ? leave_daemon(target) : attempt_with_sockets(action, target);
}

}  // namespace

void attempt(const std::string& action, const std::string& target) {
  alarm(kPatienceSeconds);
  try {
    os::write_all(STDOUT_FILENO, try_action(action, target));
  } catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stdout));
  }
}

}  // namespace verigate::sandbox::init
