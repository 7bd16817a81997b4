#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {

/// What init does while it waits: it reaps orphans, keeps the limits, and passes on the order to
/// terminate. Make it before any thread, since it blocks signals.
class Vigil {
 public:
  Vigil(const LaunchPlan& plan, const os::Fd& lifeline) : watchdog_(plan), lifeline_(lifeline) {}

  /// Returns when something happens, or after about that long.
  void wait(std::chrono::milliseconds most = Watchdog::kInterval);
  /// Looks at the limits now.
  void measure();

  /// Keeps that child's wait status for status_of().
  pid_t follow(pid_t child);
  [[nodiscard]] std::optional<int> status_of(pid_t child) const { return followed_.at(child); }

  /// Everything is to be killed at once.
  [[nodiscard]] bool is_over() const { return over_; }
  /// Every process has had SIGTERM.
  [[nodiscard]] bool is_terminating() const { return terminating_; }
  [[nodiscard]] bool goes_on() const { return !over_ && !terminating_; }
  [[nodiscard]] bool has_no_children() const { return none_left_; }
  void terminate();

 private:
  Watchdog watchdog_;
  const os::Fd& lifeline_;
  os::Fd children_ = watch_children();
  std::map<pid_t, std::optional<int>> followed_;
  bool over_ = false;
  bool terminating_ = false;
  bool none_left_ = false;
};

}  // namespace verigate::sandbox::init
