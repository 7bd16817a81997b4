#pragma once

#include <sys/types.h>

#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::init {

/// Creates each init of a launcher. Every one has mounts, processes, IPC and a host name of its
/// own. Later ones share the first's users, and get the network of the one before if that was never
/// used, since making and ending a network's namespace takes the kernel longer than all the rest.
class Namespaces {
 public:
  explicit Namespaces(const LaunchPlan& plan) : plan_(plan) {}

  /// As fork(). Every process of the init before must be dead.
  pid_t create_init();

 private:
  const LaunchPlan& plan_;
  os::Fd users_;  ///< The latest init's, as is the next.
  os::Fd network_;
  bool has_joined_users_ = false;
};

}  // namespace verigate::sandbox::init
