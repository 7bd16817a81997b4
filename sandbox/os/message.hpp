#pragma once

#include <string>
#include <vector>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {

// Packets on a unix socket, each with up to four descriptors.

/// False, with errno set, if it was not sent.
bool send_message(int socket, std::string bytes, const std::vector<int>& enclosed);

struct Message {
  std::string bytes;  ///< Empty once the other end has closed.
  std::vector<Fd> enclosed;
};

Message receive_message(int socket, std::size_t most);

}  // namespace verigate::sandbox::os
