#include "sandbox/init/broker/socket.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <cerrno>

#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {
namespace {

int error_of(int result) { return result == 0 ? 0 : errno; }

int with_address(int (*call)(int, const sockaddr*, socklen_t), const os::Fd& socket,
                 const std::string& address) {
  return error_of(call(socket.get(), reinterpret_cast<const sockaddr*>(address.data()),
                       static_cast<socklen_t>(address.size())));
}

/// The device alone would not hold a UDP socket: a datagram can name another, and undoing a
/// connection unties it.
void silence(const os::Fd& socket) {
  // The kernel says ENOTCONN, and obeys.
  if (shutdown(socket.get(), SHUT_WR) != 0 && errno != ENOTCONN)
    os::throw_errno("silence a socket");
  sock_filter keep_nothing = {.code = BPF_RET, .k = 0};
  const sock_fprog filter = {.len = 1, .filter = &keep_nothing};
  constexpr int kOn = 1;
  os::check(setsockopt(socket.get(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) |
                setsockopt(socket.get(), SOL_SOCKET, SO_LOCK_FILTER, &kOn, sizeof kOn),
            "silence a socket");
}

}  // namespace

bool Socket::blocks() const { return (fcntl(copy.get(), F_GETFL) & O_NONBLOCK) == 0; }

bool Socket::was_connected() const {
  // The peer's name would not tell, since a reset takes it away. The SYN counts as a byte.
  tcp_info progress{};
  socklen_t size = sizeof progress;
  return getsockopt(copy.get(), IPPROTO_TCP, TCP_INFO, &progress, &size) == 0 &&
         progress.tcpi_bytes_acked > 0;
}

bool Socket::is_listening() const {
  if (copy) return has(SOL_SOCKET, SO_ACCEPTCONN);
  // A closed socket leaves the watch, and one that was shut down wakes it.
  pollfd woken = {watch.get(), POLLIN, 0};
  return watch && poll(&woken, 1, 0) == 0 &&
         os::read_setting("/proc/self/fdinfo/" + std::to_string(watch.get())).find("\ntfd:") !=
             std::string::npos;
}

std::string Socket::own_address() const {
  std::string bytes(sizeof(sockaddr_storage), '\0');
  auto size = static_cast<socklen_t>(bytes.size());
  os::check(getsockname(copy.get(), reinterpret_cast<sockaddr*>(bytes.data()), &size),
            "read a socket's address");
  bytes.resize(size);
  return bytes;
}

bool Socket::has(int level, int option) const {
  int value = 0;
  socklen_t size = sizeof value;
  return getsockopt(copy.get(), level, option, &value, &size) == 0 && value != 0;
}

int Socket::set(int option, int value) const {
  return error_of(setsockopt(copy.get(), SOL_SOCKET, option, &value, sizeof value));
}

int Socket::bind(const std::string& to) const { return with_address(::bind, copy, to); }

int Socket::connect(const std::string& to) const {
  // The command shares these flags, but the thread that uses the socket is waiting for us.
  const int flags = fcntl(copy.get(), F_GETFL);
  const bool blocking = (flags & O_NONBLOCK) == 0;
  if (blocking) fcntl(copy.get(), F_SETFL, flags | O_NONBLOCK);
  const int error = with_address(::connect, copy, to);
  if (blocking) fcntl(copy.get(), F_SETFL, flags);
  return error;
}

void Socket::let_go() {
  if (copy && is_listening()) {
    // Unlike a descriptor, an epoll entry does not keep a socket open.
    watch = os::Fd(epoll_create1(EPOLL_CLOEXEC));
    epoll_event hangups_only{};
    epoll_ctl(watch.get(), EPOLL_CTL_ADD, copy.get(), &hangups_only);
  }
  copy = {};
}

Socket make_socket(int family, int type_and_flags, int protocol) {
  Socket made = {.copy = os::Fd(os::check(socket(family, type_and_flags | SOCK_CLOEXEC, protocol),
                                          "open a socket")),
                 .family = family,
                 .type = type_and_flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)};
  struct stat status{};
  os::check(fstat(made.copy.get(), &status), "inspect a socket");
  made.inode = status.st_ino;
  if (!made.is_ip()) return made;
  // Anyone may tie a socket to a device. Only CAP_NET_RAW unties it.
  constexpr std::string_view kDevice = "lo";
  os::check(
      setsockopt(made.copy.get(), SOL_SOCKET, SO_BINDTODEVICE, kDevice.data(), kDevice.size()),
      "tie a socket to the loopback");
  if (!made.is_tcp()) silence(made.copy);
  return made;
}

}  // namespace verigate::sandbox::init
