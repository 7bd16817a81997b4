// An ordinary user id for the programs that refuse to run as root.

#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>

#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::init {

class StandInUser {
 public:
  /// Needs the privileges that init has at first.
  explicit StandInUser(const LaunchPlan& plan);

  /// The capabilities that init needs for it.
  [[nodiscard]] std::uint64_t needs() const;
  /// For a process that is about to become `program`. No seccomp filter may forbid setns yet.
  void prepare_for(const Program& program) const;
  /// Gives away the files that it created. Its processes must be dead.
  void hand_back() const;

 private:
  const LaunchPlan& plan_;
  os::Fd namespace_;
  timespec since_{};
};

/// While one lives, this thread uses files as the user of that process does. /proc shows a
/// process's memory and descriptors to no other user who lacks CAP_SYS_PTRACE, as root does in a
/// container.
class AsUserOf {
 public:
  explicit AsUserOf(pid_t process);
  AsUserOf(const AsUserOf&) = delete;
  AsUserOf& operator=(const AsUserOf&) = delete;
  ~AsUserOf();

 private:
  std::optional<bool> was_stand_in_;  ///< Empty if init has only one user.
};

}  // namespace verigate::sandbox::init
