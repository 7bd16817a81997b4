// The actions that the probe tries, so that it needs no other program.

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

constexpr unsigned kPatienceSeconds = 20;

std::string result_of(bool succeeded) { return succeeded ? "ok" : strerrorname_np(errno); }

template <typename Address>
std::string send_to(int type, const Address& address, std::size_t size) {
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  const os::Fd fd(socket(generic->sa_family, type, 0));
  // A datagram's refusal shows at the second attempt.
  const auto sent = [&] { return send(fd.get(), "x", 1, MSG_NOSIGNAL) == 1; };
  return result_of(fd && connect(fd.get(), generic, static_cast<socklen_t>(size)) == 0 && sent() &&
                   sent());
}

std::string reach_port(int type, const std::string& port) {
  const sockaddr_in address = {.sin_family = AF_INET,
                               .sin_port = htons(static_cast<std::uint16_t>(std::stoi(port))),
                               .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return send_to(type, address, sizeof address);
}

std::string reach_unix(const std::string& name) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  const std::size_t size = name.copy(address.sun_path, sizeof address.sun_path - 1);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  return send_to(SOCK_STREAM, address, offsetof(sockaddr_un, sun_path) + size);
}

std::string read_file(const std::string& path) {
  const os::Fd file(open(path.c_str(), O_RDONLY));
  char byte = 0;
  const ssize_t got = file ? read(file.get(), &byte, 1) : -1;
  return got == 0 ? "empty" : result_of(got > 0);
}

std::string find_interfaces() {
  ifaddrs* first = nullptr;
  if (!os::Fd(socket(AF_INET, SOCK_DGRAM, 0)) || getifaddrs(&first) != 0) return result_of(false);
  bool others = false;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next)
    others = others || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
  freeifaddrs(first);
  return others ? "ok" : "loopback only";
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
  if (action == "tcp" || action == "udp")
    return reach_port(action == "tcp" ? SOCK_STREAM : SOCK_DGRAM, target);
  if (action == "unix") return reach_unix(target);
  if (action == "interfaces") return find_interfaces();
  return action == "daemon" ? leave_daemon(target) : "unknown action";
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
