#pragma once

#include <string>
#include <vector>

#include "sandbox/os/split.hpp"

namespace verigate::sandbox::os {

/// Whether a network namespace has no socket and has never carried a packet, by the text of its
/// files /proc/net/sockstat and /proc/net/dev. With no packet there was no connection, so no port
/// waits to time out and nothing was learnt of a route.
inline bool is_unused_network(const std::string& sockstat, const std::string& devices) {
  bool has_device = false;
  for (const std::string& line : split(devices, '\n')) {
    const std::size_t colon = line.rfind(':');
    if (colon == std::string::npos) continue;
    if (line.find_first_not_of(" 0", colon + 1) != std::string::npos) return false;
    has_device = true;
  }
  return has_device && sockstat.starts_with("sockets: used 0\n");
}

}  // namespace verigate::sandbox::os
