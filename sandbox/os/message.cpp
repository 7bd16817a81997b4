#include "sandbox/os/message.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace verigate::sandbox::os {
namespace {

/// Stays where it is made: the header points into it.
struct Packet {
  explicit Packet(std::string& bytes) : data{bytes.data(), bytes.size()} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header = {.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
};

}  // namespace

void send_message(int socket, std::string bytes, const Fd& enclosed) {
  Packet packet(bytes);
  const int fd = enclosed.get();
  cmsghdr* const rights = CMSG_FIRSTHDR(&packet.header);
  rights->cmsg_len = CMSG_LEN(sizeof fd);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  if (!enclosed) packet.header.msg_controllen = 0;
  sendmsg(socket, &packet.header, MSG_NOSIGNAL);
}

Message receive_message(int socket, std::size_t most) {
  Message message = {.bytes = std::string(most, '\0')};
  Packet packet(message.bytes);
  ssize_t got = 0;
  // A peer that exits with data unread resets the socket, but what it sent is still queued.
  do {
    got = recvmsg(socket, &packet.header, MSG_CMSG_CLOEXEC);
  } while (got < 0 && (errno == EINTR || errno == ECONNRESET));
  message.bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  if (const cmsghdr* rights = got > 0 ? CMSG_FIRSTHDR(&packet.header) : nullptr) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    message.enclosed = Fd(fd);
  }
  return message;
}

}  // namespace verigate::sandbox::os
