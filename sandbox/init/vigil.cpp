#include "sandbox/init/vigil.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace verigate::sandbox::init {

void Vigil::wait(std::chrono::milliseconds most) {
  std::array<pollfd, 3> events = {
      {{children_.get(), POLLIN, 0}, {kControlFd, POLLIN, 0}, {lifeline_.get(), POLLIN, 0}}};
  os::check(TEMP_FAILURE_RETRY(poll(events.data(), events.size(), static_cast<int>(most.count()))),
            "wait for the command");
  char order = 0;
  if (events[2].revents != 0 ||
      (events[1].revents != 0 && (read(kControlFd, &order, 1) != 1 || order != kTerminate))) {
    over_ = true;
    return;
  }
  if (order == kTerminate) terminate();
  const Reaped reaped = reap_children(children_);
  for (const auto& [child, status] : reaped.statuses) {
    const auto found = followed_.find(child);
    if (found != followed_.end() && !found->second) found->second = status;
  }
  none_left_ = reaped.none_left;
  over_ = over_ || watchdog_.finds_excess(false);
}

void Vigil::measure() { over_ = over_ || watchdog_.finds_excess(true); }

pid_t Vigil::follow(pid_t child) {
  followed_[child].reset();
  return child;
}

void Vigil::terminate() {
  if (std::exchange(terminating_, true)) return;
  signal_descendants(SIGTERM);
  signal_descendants(SIGCONT);
}

}  // namespace verigate::sandbox::init
