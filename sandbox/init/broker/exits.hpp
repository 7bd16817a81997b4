#pragma once

#include <utility>
#include <vector>

#include "sandbox/init/broker/socket_table.hpp"
#include "sandbox/init/protocol.hpp"

namespace verigate::sandbox::init {

/// The servers outside that the command may reach.
struct Exits {
  /// For each address that it may call, the listener at which the supervisor takes the call.
  std::vector<std::pair<Endpoint, SocketPointer>> doors;
  std::vector<os::Fd> socket_files;
};

/// Call it before the command can change what a path leads to.
Exits open_exits(const LaunchPlan& plan);

}  // namespace verigate::sandbox::init
