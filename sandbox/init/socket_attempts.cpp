// What the probe tries with sockets.

#include <net/if.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <system_error>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/sockets.hpp"

namespace verigate::sandbox::init {
namespace {

/// Throws std::system_error, as do the next.
void send_to(int type, const std::string& address) {
  const os::Fd fd = os::connect_to(type, address);
  // A datagram's refusal shows at the second attempt.
  for (int time = 0; time < 2; ++time) os::check(send(fd.get(), "x", 1, MSG_NOSIGNAL), "send");
}

void serve_self(const std::string& address) {
  const os::Listener server = os::listen_at(SOCK_STREAM, address);
  send_to(SOCK_STREAM, server.address);
  const os::Fd accepted(os::check(accept(server.fd.get(), nullptr, nullptr), "accept"));
  os::read_all(accepted.get());
  if (address.starts_with('/')) unlink(address.c_str());
}

/// Says that it listens, and does so until a file named "enough" appears.
void await_caller(const std::string& address) {
  const os::Listener server = os::listen_at(SOCK_STREAM, address);
  os::write_all(STDOUT_FILENO, "\n");
  constexpr useconds_t kPause = 1000;
  while (unlink("enough") != 0) usleep(kPause);
}

bool is_tied_to_loopback(const os::Fd& socket) {
  setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, "", 0);
  std::array<char, IFNAMSIZ> device{};
  socklen_t size = device.size();
  getsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, device.data(), &size);
  return std::string_view(device.data()) == "lo";
}

bool can_use_another_interface() {
  if (is_tied_to_loopback(os::Fd(os::check(socket(AF_INET, SOCK_STREAM, 0), "open a socket"))))
    return false;
  return os::has_outer_interface();
}

}  // namespace

std::string attempt_with_sockets(const std::string& action, const std::string& target) try {
  if (action == "interfaces") return can_use_another_interface() ? "ok" : "loopback only";
  if (action == "stream" || action == "datagram") {
    send_to(action == "stream" ? SOCK_STREAM : SOCK_DGRAM, target);
  } else if (action == "serve") {
    serve_self(target);
  } else if (action == "await") {
    await_caller(target);
  } else {
    return "unknown action";
  }
  return "ok";
} catch (const std::system_error& error) {
  return strerrorname_np(error.code().value());
}

}  // namespace verigate::sandbox::init
