#include "sandbox/proxy/flow.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace verigate::sandbox {

pollfd Flow::awaits() const {
  if (!pending.empty()) return {to, POLLOUT, 0};
  return {ended ? -1 : from, POLLIN, 0};
}

void Flow::take(std::string_view bytes) {
  bytes = bytes.substr(0, allowance);
  allowance -= bytes.size();
  pending += bytes;
}

bool Flow::receive() {
  std::array<char, 65536> buffer;
  const ssize_t got = recv(from, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (got < 0) return errno == EAGAIN;
  ended = got == 0;
  take({buffer.data(), static_cast<std::size_t>(got)});
  return true;
}

bool Flow::advance() {
  if (pending.empty() && !receive()) return false;
  if (ended) shutdown(to, SHUT_WR);
  if (pending.empty()) return true;
  const ssize_t sent = send(to, pending.data(), pending.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  pending.erase(0, static_cast<std::size_t>(sent));
  return true;
}

}  // namespace verigate::sandbox
