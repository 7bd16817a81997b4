#include "sandbox/init/broker/exits.hpp"

#include <arpa/inet.h>
#include <fcntl.h>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {

Exits open_exits(const LaunchPlan& plan) {
  Exits exits;
  for (const Door& door : plan.walls.doors) {
    const auto listener =
        std::make_shared<Socket>(Socket{.copy = open_door(door, plan.foundation)});
    if (!listener->copy) continue;
    listener->address = listener->own_address();
    Endpoint called = {.port = door.port};
    const bool is_ipv6 = door.ip.find(':') != std::string::npos;
    inet_pton(AF_INET6, (is_ipv6 ? door.ip : "::ffff:" + door.ip).c_str(), called.ip.data());
    exits.doors.emplace_back(called, listener);
  }
  for (const std::string& path : plan.walls.sockets)
    exits.socket_files.push_back(os::open_exact(AT_FDCWD, path));
  return exits;
}

}  // namespace verigate::sandbox::init
