#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstddef>
#include <string>

#include "sandbox/os/fd.hpp"

namespace verigate::testing {

/// A socket of the test's own, outside any sandbox.
struct Listener {
  sandbox::os::Fd fd;
  std::string address;  ///< As `attempt` takes it.
};

inline Listener listen_on_loopback(int type) {
  namespace os = sandbox::os;
  os::Fd fd(os::check(socket(AF_INET, type | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  os::check(bind(fd.get(), generic, size), "bind");
  os::check(getsockname(fd.get(), generic, &size), "getsockname");
  if (type == SOCK_STREAM) os::check(listen(fd.get(), 16), "listen");
  return {std::move(fd), std::to_string(ntohs(address.sin_port))};
}

/// A name that starts with '@' is abstract.
inline Listener listen_on_unix(const std::string& name) {
  namespace os = sandbox::os;
  os::Fd fd(os::check(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_un address = {.sun_family = AF_UNIX};
  const std::size_t size =
      offsetof(sockaddr_un, sun_path) + name.copy(address.sun_path, sizeof address.sun_path - 1);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  os::check(bind(fd.get(), reinterpret_cast<sockaddr*>(&address), static_cast<socklen_t>(size)),
            "bind");
  os::check(listen(fd.get(), 16), "listen");
  if (!name.starts_with('@')) os::check(chmod(name.c_str(), 0777), "chmod");
  return {std::move(fd), name};
}

}  // namespace verigate::testing
