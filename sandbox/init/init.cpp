// Init: confines itself, starts the services and the command, and sees them all end.

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "sandbox/init/services.hpp"
#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

void await(Extent extent, LaunchPlan& plan) {
  if (plan.extent >= extent) return;
  if (plan.extent == Extent::kWalls) report({.kind = Report::Kind::kReady});
  // The foundation stays as the launcher left it, less the limits that cgroups took over.
  LaunchPlan further = receive_plan();
  further.foundation = std::move(plan.foundation);
  plan = std::move(further);
}

void build_root(LaunchPlan& plan) {
  NewRoot root = begin_root();
  add_mounts(plan.foundation.mounts, root);
  if (!plan.foundation.host_network) raise_loopback();
  bound_privileges(plan.foundation.capabilities);

  await(Extent::kWalls, plan);
  add_mounts(plan.walls.mounts, root);
  enter_root(std::move(root));
}

/// Init may make calls for the command, so it keeps no right that it does not need.
void confine(const LaunchPlan& plan, const StandInUser& user) {
  if (plan.foundation.apart()) open_ways_out(plan);
  forbid_core_dumps();
  if (!plan.foundation.namespaced()) bound_privileges(plan.foundation.capabilities);
  drop_privileges(plan.foundation.capabilities | user.needs());
  if (filters_init(plan)) install_seccomp(plan.walls.seccomp_program);
  if (plan.walls.brokered && plan.walls.landlock_abi < kAbiWithUnixSockets)
    confine_new_sockets(plan.walls);
}

/// Returns when the command or a service ends or, once told to terminate, when every process has:
/// children get their grace period even if their shell dies at once.
void await_command(pid_t command, Services& services, Vigil& vigil) {
  bool ended = false;
  bool done = false;
  while (!done && !vigil.is_over()) {
    vigil.wait();
    const bool is_served = !vigil.goes_on() || services.are_running();
    if (const auto status = vigil.status_of(command); status && !std::exchange(ended, true))
      report({.kind = Report::Kind::kEnded, .value = static_cast<unsigned>(*status)});
    done = vigil.is_terminating() ? vigil.has_no_children() : ended || !is_served;
  }
  vigil.measure();
}

void attend(const LaunchPlan& plan, const StandInUser& user, const os::Fd& lifeline) {
  const os::Fd terminal = plan.task.terminal ? open_terminal(plan) : os::Fd();
  os::check(prctl(PR_SET_DUMPABLE, 0), "make init untraceable");
  Vigil vigil(plan, lifeline);
  // Its thread lasts as long as the process.
  static Starter starter(
      plan, user, plan.foundation.method == Method::kLandlock ? start_answering(plan) : os::Fd());
  Services services(plan, starter, vigil);
  if (services.start()) {
    report({.kind = Report::Kind::kStarted});
    const pid_t command = vigil.follow(starter.start_command(terminal));
    await_command(command, services, vigil);
    // A server may wait for its clients to leave.
    if (!plan.task.services.empty() && vigil.goes_on()) kill(-command, SIGKILL);
  }
  services.stop();
}

}  // namespace

void run_init(LaunchPlan plan, const os::Fd& lifeline) {
  or_report(Report::Kind::kSetupFailed, [&] {
    const Method method = plan.foundation.method;
    if (method == Method::kContainer) {
      inspect_container(plan);
    } else {
      // As PID 1 its death takes everything along. Unconfined, it must live to clean up.
      os::check(plan.foundation.namespaced() ? prctl(PR_SET_PDEATHSIG, SIGKILL)
                                             : prctl(PR_SET_CHILD_SUBREAPER, 1),
                "take charge of the command's processes");
      if (os::read_all(lifeline.get(), 1).empty()) _exit(kCannotRun);
      os::check(setsid(), "leave the launcher's session");
    }
    if (method == Method::kNamespaces) build_root(plan);
    const StandInUser user(plan);
    if (method != Method::kNone) confine(plan, user);
    await(Extent::kWhole, plan);
    if (!plan.task.keep_input) detach_standard_input();
    const std::vector<std::string> marks = read_marks(plan.task);
    attend(plan, user, lifeline);
    kill_descendants();
    if (read_marks(plan.task) != marks) report({.kind = Report::Kind::kWatchedWritten});
    user.hand_back();
    // The supervisor need not wait while the namespaces are taken down. A launcher's cgroups may
    // have more to tell.
    if (plan.foundation.apart() && (!lifeline || !plan.foundation.limits.try_cgroups))
      report({.kind = Report::Kind::kSwept});
  });
  _exit(0);
}

}  // namespace verigate::sandbox::init
