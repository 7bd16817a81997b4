// The launcher: creates init in its namespaces, maps its ids, and outlives every process below.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "sandbox/init/cgroups.hpp"
#include "sandbox/init/namespaces.hpp"
#include "sandbox/init/steps.hpp"
#include "sandbox/os/message.hpp"

namespace verigate::sandbox::init {
namespace {

/// Returns init's wait status once it has ended, by itself or because the supervisor hung up or a
/// limit was hit.
int outlive(pid_t init, const os::Fd& children, const Cgroups& cgroups) {
  const auto patience = cgroups.empty() ? -1 : Watchdog::kInterval.count();
  std::array<pollfd, 2> events = {{{children.get(), POLLIN, 0}, {kControlFd, POLLRDHUP, 0}}};
  while (true) {
    if (const Reaped reaped = reap_children(children); reaped.statuses.contains(init))
      return reaped.statuses.at(init);
    if (events[1].revents != 0 || cgroups.exceeded()) {
      kill(init, SIGKILL);
      events[1] = {-1, 0, 0};
    }
    os::check(TEMP_FAILURE_RETRY(poll(events.data(), events.size(), static_cast<int>(patience))),
              "wait for init");
  }
}

/// Processes are found by number in /proc, which must therefore count as we do.
void require_own_proc() {
  std::array<char, 32> self{};
  os::check(readlink("/proc/self", self.data(), self.size() - 1), "read /proc/self");
  if (self.data() != std::to_string(getpid())) {
    throw std::runtime_error("/proc belongs to another PID namespace");
  }
}

/// False if the supervisor has no further command for us.
bool await_next_command() {
  const os::Message order = os::receive_message(kControlFd, 1);
  return order.bytes.starts_with(kAgain) && !order.enclosed.empty() &&
         dup3(order.enclosed[0].get(), kControlFd, O_CLOEXEC) == kControlFd;
}

void launch(Cgroups& cgroups) {
  prctl(PR_SET_NAME, "verigate-init");
  reset_signals();
  require_own_proc();
  close_descriptors_from(kControlFd + 1);
  LaunchPlan plan = receive_plan();
  cgroups.take_over(plan.foundation);
  os::check(fcntl(kControlFd, F_SETFD, FD_CLOEXEC), "protect the control socket");
  os::check(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");
  const os::Fd children = watch_children();

  Namespaces namespaces(plan);
  const auto serve_command = [&] {
    os::Pipe lifeline = os::make_pipe();
    const pid_t init = namespaces.create_init();
    if (init == 0) {
      lifeline.write = {};
      run_init(plan, lifeline.read);
    }
    cgroups.add(init);
    os::write_all(lifeline.write.get(), "+");
    return outlive(init, children, cgroups);
  };
  // An init that ends with 0 has said that no process is left.
  while (serve_command() == 0 && plan.lets_launcher_stay() && await_next_command()) {
  }
  if (const auto limit = cgroups.exceeded()) report(*limit);
}

/// The engine has made the namespaces, and ends them all when this process ends.
int serve_as_container() try {
  prctl(PR_SET_NAME, "verigate-init");
  reset_signals();
  close_descriptors_from(kControlFd);
  call_supervisor();
  run_init(receive_plan(), {});
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 1;
}

}  // namespace
}  // namespace verigate::sandbox::init

int main(int argc, char** argv) {
  namespace init = verigate::sandbox::init;
  if (argc == 3) {
    init::attempt(argv[1], argv[2]);
    return 0;
  }
  if (argc == 2) return init::serve_as_container();
  init::Cgroups cgroups;
  try {
    init::launch(cgroups);
  } catch (const std::exception& error) {
    init::report({.kind = init::Report::Kind::kSetupFailed, .detail = error.what()});
  }
  try {
    init::kill_descendants();
  } catch (const std::exception&) {
    return 1;
  }
  init::report({.kind = init::Report::Kind::kSwept});
  return 0;
}
