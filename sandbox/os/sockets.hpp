// Sockets by an address in words: "IP:PORT", where an IPv6 address has no brackets; a path; or
// "@NAME" for an abstract one. Failures throw std::system_error.

#pragma once

#include <optional>
#include <string>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {

struct Listener {
  Fd fd;
  std::string address;  ///< With the port that it was given for port 0.
};

Listener listen_at(int type, const std::string& address);
Fd connect_to(int type, const std::string& address);

/// Whether any device but the loopback is up.
bool has_outer_interface();

/// An IPv4 address of this machine that is not on its loopback device.
std::optional<std::string> outer_ip();

}  // namespace verigate::sandbox::os
