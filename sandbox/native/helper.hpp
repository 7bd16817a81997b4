#pragma once

#include <sys/types.h>

#include <span>

#include "sandbox/environment.hpp"
#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

/// Sends a plan over a helper's control socket. `streams` come with a whole one.
void send_plan(int control, const init::LaunchPlan& plan, std::span<const os::Fd> streams);
void terminate_all(int control);
void kill_all(int control);

/// A running helper program (see sandbox/init). Destroying it kills whatever it still runs.
class Helper {
 public:
  Helper();
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  [[nodiscard]] int control() const { return control_.get(); }

  /// Has it carry out `plan`, which continues any that it has had.
  void send(const init::LaunchPlan& plan, std::span<const os::Fd> streams = {});
  /// Whether it is alive, and all that it has built so far is as `plan` has it.
  [[nodiscard]] bool can_continue_with(const init::LaunchPlan& plan) const;
  /// Whether begin_again() would lay this foundation.
  [[nodiscard]] bool can_repeat(const init::Foundation& foundation) const;
  /// For one whose command has ended by itself. Throws std::system_error.
  void begin_again();
  [[nodiscard]] bool has_exited() const { return hangs_up_within(0); }

 private:
  [[nodiscard]] bool hangs_up_within(int milliseconds) const;

  os::Fd control_;
  os::Fd earlier_control_;  ///< Closing it would kill an init that is about to exit.
  init::LaunchPlan sent_;
  bool stays_ = false;
  pid_t launcher_ = 0;
};

/// Has the helper try one of the probe's actions, with no sandbox and no supervision.
std::string attempt_unconfined(const std::string& action, const std::string& target,
                               const Environment& env);

}  // namespace verigate::sandbox
