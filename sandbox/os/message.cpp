#include "sandbox/os/message.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace verigate::sandbox::os {
namespace {

constexpr std::size_t kMostEnclosed = 4;

/// Stays where it is made: the header points into it.
struct Packet {
  explicit Packet(std::string& bytes) : data{bytes.data(), bytes.size()} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostEnclosed * sizeof(int))> control{};
  msghdr header = {.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
};

}  // namespace

bool send_message(int socket, std::string bytes, const std::vector<int>& enclosed) {
  Packet packet(bytes);
  const std::size_t size = std::min(enclosed.size(), kMostEnclosed) * sizeof(int);
  cmsghdr* const rights = CMSG_FIRSTHDR(&packet.header);
  rights->cmsg_len = CMSG_LEN(size);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  if (size > 0) std::memcpy(CMSG_DATA(rights), enclosed.data(), size);
  packet.header.msg_controllen = size == 0 ? 0 : CMSG_SPACE(size);
  return TEMP_FAILURE_RETRY(sendmsg(socket, &packet.header, MSG_NOSIGNAL)) >= 0;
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
  const cmsghdr* rights = got > 0 ? CMSG_FIRSTHDR(&packet.header) : nullptr;
  for (std::size_t at = 0; rights != nullptr && CMSG_LEN(at) < rights->cmsg_len;
       at += sizeof(int)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
    message.enclosed.emplace_back(fd);
  }
  return message;
}

}  // namespace verigate::sandbox::os
