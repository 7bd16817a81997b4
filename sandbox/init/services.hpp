#pragma once

#include <vector>

#include "sandbox/init/starter.hpp"
#include "sandbox/init/vigil.hpp"

namespace verigate::sandbox::init {

/// The command's services. Whatever goes wrong with one is reported to the supervisor.
class Services {
 public:
  Services(const LaunchPlan& plan, Starter& starter, Vigil& vigil)
      : plan_(plan), starter_(starter), vigil_(vigil) {}

  /// Starts each in turn. False unless all are ready.
  bool start();
  /// False once one has ended.
  bool are_running();
  /// Sends SIGTERM to every process, and waits until all are gone or their grace is over.
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  struct Running {
    pid_t process = 0;
    os::Fd output;  ///< Never read. It hangs up when all who were given it have ended.
    bool ended_early = false;
  };

  /// Whether it seems ready before it has started.
  bool has_a_double(const ServicePlan& service);
  bool start_one(const ServicePlan& service);
  /// Waits until a process ends, or for that long. False if it is time to give up.
  bool wait_for(const ServicePlan& service, std::chrono::milliseconds pause);
  bool await_port(const ServicePlan& service);
  bool await_success(const ServicePlan& service);
  void report_early_end(std::size_t number, int status);

  const LaunchPlan& plan_;
  Starter& starter_;
  Vigil& vigil_;
  std::vector<Running> running_;
  Clock::time_point since_;  ///< When the last one was started.
  std::string last_words_;   ///< Of its `ready` command.
};

}  // namespace verigate::sandbox::init
