#pragma once

#include <string>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {

// Packets on a unix socket, each with at most one descriptor.

/// A reader that has gone is no error.
void send_message(int socket, std::string bytes, const Fd& enclosed);

struct Message {
  std::string bytes;  ///< Empty once the other end has closed.
  Fd enclosed;
};

Message receive_message(int socket, std::size_t most);

}  // namespace verigate::sandbox::os
