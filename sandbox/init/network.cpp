#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/sockets.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::init {
namespace {

/// The kernel's in6_ifreq.
struct Ipv6Request {
  in6_addr address{};
  std::uint32_t prefix_length = 128;
  unsigned device = if_nametoindex("lo");
};

/// Makes the door's address one of the sandbox's own.
void add_to_loopback(const Door& door) {
  Ipv6Request six;
  const bool is_ipv6 = inet_pton(AF_INET6, door.ip.c_str(), &six.address) == 1;
  const os::Fd handle(os::check(socket(is_ipv6 ? AF_INET6 : AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                                "open a socket"));
  const auto set = [&](unsigned long request, const void* argument) {
    if (ioctl(handle.get(), request, argument) != 0 && errno != EEXIST)
      os::throw_errno("give the loopback the address " + door.ip);
  };
  if (is_ipv6) return set(SIOCSIFADDR, &six);
  static int aliases = 0;
  ifreq four{};
  ("lo:" + std::to_string(++aliases)).copy(four.ifr_name, IFNAMSIZ - 1);
  sockaddr_in value = {.sin_family = AF_INET};
  inet_pton(AF_INET, door.ip.c_str(), &value.sin_addr);
  std::memcpy(&four.ifr_addr, &value, sizeof value);
  set(SIOCSIFADDR, &four);
  value.sin_addr = {INADDR_BROADCAST};
  std::memcpy(&four.ifr_netmask, &value, sizeof value);
  set(SIOCSIFNETMASK, &four);
}

}  // namespace

void raise_loopback() {
  const os::Fd handle(os::check(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ);
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  os::check(ioctl(handle.get(), SIOCSIFFLAGS, &request), "raise loopback");
  // Root can serve on port 80 outside, by a capability that it loses. The setting is this
  // namespace's.
  if (geteuid() == 0) os::write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

os::Fd open_door(const Door& door, const Foundation& foundation) try {
  const bool is_ipv6 = door.ip.find(':') != std::string::npos;
  std::string address = is_ipv6 ? "::1:0" : "127.0.0.1:0";
  if (foundation.has_own_network()) {
    address = door.ip + ":" + std::to_string(door.port);
    if (door.ip != "::1" && !door.ip.starts_with("127.")) add_to_loopback(door);
  }
  os::Fd listener = os::listen_at(SOCK_STREAM, address).fd;
  report({.kind = Report::Kind::kDoor, .value = door.server}, listener);
  return listener;
} catch (const std::system_error&) {
  if (door.optional) return {};
  throw;
}

void open_ways_out(const LaunchPlan& plan) {
  if (plan.walls.proxy_port != 0)
    report({.kind = Report::Kind::kListener},
           os::listen_at(SOCK_STREAM, "127.0.0.1:" + std::to_string(plan.walls.proxy_port)).fd);
  for (const Door& door : plan.walls.doors) open_door(door, plan.foundation);
}

std::vector<ino_t> listeners_on(std::uint16_t port) {
  constexpr std::size_t kAddress = 1;
  constexpr std::size_t kState = 3;
  constexpr std::size_t kInode = 9;
  std::vector<ino_t> inodes;
  for (const char* name : {"/proc/self/net/tcp", "/proc/self/net/tcp6"}) {
    const os::Fd table(open(name, O_RDONLY | O_CLOEXEC));
    if (!table && errno == ENOENT && std::string_view(name).ends_with('6')) continue;
    // The listeners come first, and a busy host has many thousands of other lines.
    constexpr std::size_t kPiece = 2048;
    std::string text = os::read_all(table.get(), kPiece);
    for (std::size_t end = text.find('\n'); end != std::string::npos;) {
      text.erase(0, end + 1);
      if (text.find('\n') == std::string::npos) text += os::read_all(table.get(), kPiece);
      end = text.find('\n');
      const std::vector<std::string> fields = os::split(text.substr(0, end), ' ');
      if (fields.size() <= kInode || fields[kState] != "0A") break;
      if (std::stoul(fields[kAddress].substr(fields[kAddress].find(':') + 1), nullptr, 16) == port)
        inodes.push_back(std::stoull(fields[kInode]));
    }
  }
  return inodes;
}

}  // namespace verigate::sandbox::init
