#pragma once

#include <sys/types.h>

#include <array>

#include "sandbox/environment.hpp"
#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

/// A running helper program (see sandbox/init). Destroying it kills whatever it still runs.
class Helper {
 public:
  Helper(const init::LaunchPlan& plan, const std::array<os::Fd, 3>& standard_streams);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  [[nodiscard]] int control() const { return control_.get(); }

  void terminate_all() const;
  void kill_all() const;

 private:
  os::Fd control_;
  pid_t launcher_ = 0;
};

/// Has the helper try one of the probe's actions, with no sandbox and no supervision.
std::string attempt_unconfined(const std::string& action, const std::string& target,
                               const Environment& env);

}  // namespace verigate::sandbox
