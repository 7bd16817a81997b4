// Init: confines itself, starts the command, reaps orphans and passes on the order to terminate.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <exception>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::init {
namespace {

constexpr int kCannotRun = 127;

/// Ends the process, reporting as `kind` whatever `step` throws.
template <typename Step>
void or_report(Report::Kind kind, const Step& step) {
  try {
    step();
  } catch (const std::exception& error) {
    report({.kind = kind, .detail = error.what()});
    _exit(kCannotRun);
  }
}

void await(Extent extent, LaunchPlan& plan) {
  if (plan.extent >= extent) return;
  if (plan.extent == Extent::kWalls) report({.kind = Report::Kind::kReady});
  // The foundation stays as the launcher left it, less the limits that cgroups took over.
  LaunchPlan further = receive_plan();
  further.foundation = std::move(plan.foundation);
  plan = std::move(further);
}

void confine(LaunchPlan& plan) {
  NewRoot root = begin_root();
  add_mounts(plan.foundation.mounts, root);
  if (!plan.foundation.host_network) raise_loopback();
  bound_privileges(plan.foundation.capabilities);

  await(Extent::kWalls, plan);
  add_mounts(plan.walls.mounts, root);
  enter_root(std::move(root));
  if (plan.walls.proxy_port != 0)
    report({.kind = Report::Kind::kListener}, listen_on_loopback(plan.walls.proxy_port));
  forbid_core_dumps();
  drop_privileges(plan.foundation.capabilities);
  install_seccomp(plan.walls.seccomp_program);
  await(Extent::kWhole, plan);
}

/// Init makes calls for the command, so it keeps no right that the command lacks.
os::Fd become_answerer(const LaunchPlan& plan) {
  forbid_core_dumps();
  bound_privileges(plan.foundation.capabilities);
  drop_privileges(plan.foundation.capabilities);
  if (plan.walls.brokered && plan.walls.landlock_abi < kAbiWithUnixSockets)
    confine_new_sockets(plan.walls);
  return start_answering(plan.walls);
}

void confine_in_place(const LaunchPlan& plan, const os::Fd& answerer) {
  if (plan.walls.landlock_abi < kAbiWithScopes) shield_supervisors();
  intercept_calls(plan, answerer);
  install_seccomp(plan.walls.seccomp_program);
}

/// execvp would pass on to the next folder if the first program's interpreter were hidden.
std::string first_on_path(const std::string& name) {
  const char* path = getenv("PATH");
  if (path == nullptr || name.find('/') != std::string::npos) return name;
  for (const std::string& folder : os::split(path, ':')) {
    std::string program = std::string(folder).append("/").append(name);
    struct stat status{};
    if (stat(program.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        access(program.c_str(), X_OK) == 0)
      return program;
  }
  return name;
}

void execute(LaunchPlan plan) {
  // A folder that an earlier command swapped for a symlink fails here.
  const os::Fd cwd = os::open_exact(AT_FDCWD, plan.task.cwd);
  os::check(cwd ? fchdir(cwd.get()) : -1, "cannot enter", plan.task.cwd);
  if (plan.task.argv.empty()) _exit(0);
  std::vector<char*> env = os::exec_array(plan.task.env);
  environ = env.data();
  execvp(first_on_path(plan.task.argv[0]).c_str(), os::exec_array(plan.task.argv).data());
  os::throw_errno("cannot run '" + plan.task.argv[0] + "'");
}

pid_t start_command(const LaunchPlan& plan, const os::Fd& terminal) {
  const bool in_place = plan.foundation.method == Method::kLandlock;
  const os::Fd answerer = in_place ? become_answerer(plan) : os::Fd();
  const pid_t command = os::check(fork(), "create a process");
  if (command != 0) return command;
  or_report(Report::Kind::kSetupFailed, [&] {
    if (terminal) {
      attach_terminal(terminal);
    } else {
      os::check(setpgid(0, 0), "create a process group");
    }
    reset_signals();
    if (in_place) confine_in_place(plan, answerer);
    // Init stays outside this Landlock domain, and so out of the command's reach.
    if (plan.walls.landlock_abi > 0) apply_landlock(plan);
    set_resource_limits(plan);
  });
  or_report(Report::Kind::kNotStarted, [&] { execute(plan); });
  _exit(kCannotRun);
}

/// Returns when the command ends or, once told to terminate, when every process has: children get
/// their grace period even if their shell dies at once.
void attend(pid_t command, const LaunchPlan& plan, const os::Fd& children, const os::Fd& lifeline) {
  std::array<pollfd, 3> events = {
      {{children.get(), POLLIN, 0}, {kControlFd, POLLIN, 0}, {lifeline.get(), POLLIN, 0}}};
  Watchdog watchdog(plan);
  bool terminating = false;
  while (true) {
    const Reaped reaped = reap_children(children, command);
    if (reaped.status) {
      report({.kind = Report::Kind::kEnded, .value = static_cast<unsigned>(*reaped.status)});
      command = 0;
    }
    const bool done = reaped.none_left || (command == 0 && !terminating);
    if (watchdog.finds_excess(done) || done) return;
    os::check(TEMP_FAILURE_RETRY(poll(events.data(), events.size(), Watchdog::kInterval.count())),
              "wait for the command");
    if (events[2].revents != 0) return;
    if (events[1].revents == 0) continue;
    char order = 0;
    if (read(kControlFd, &order, 1) != 1 || order != kTerminate) return;
    terminating = true;
    signal_descendants(SIGTERM);
    signal_descendants(SIGCONT);
  }
}

}  // namespace

void run_init(LaunchPlan plan, const os::Fd& lifeline) {
  or_report(Report::Kind::kSetupFailed, [&] {
    // As PID 1 its death takes everything along. Unconfined, it must live to clean up.
    os::check(plan.foundation.namespaced() ? prctl(PR_SET_PDEATHSIG, SIGKILL)
                                           : prctl(PR_SET_CHILD_SUBREAPER, 1),
              "take charge of the command's processes");
    if (os::read_all(lifeline.get(), 1).empty()) _exit(kCannotRun);
    os::check(setsid(), "leave the launcher's session");
    if (plan.foundation.namespaced()) confine(plan);
    if (!plan.task.keep_input) detach_standard_input();
    const os::Fd terminal = plan.task.terminal ? open_terminal(plan) : os::Fd();
    os::check(prctl(PR_SET_DUMPABLE, 0), "make init untraceable");
    const os::Fd children = watch_children();
    const std::vector<std::string> marks = read_marks(plan.task);
    attend(start_command(plan, terminal), plan, children, lifeline);
    kill_descendants();
    if (read_marks(plan.task) != marks) report({.kind = Report::Kind::kWatchedWritten});
    // The supervisor need not wait while the namespaces are taken down. Cgroups may have more to
    // tell.
    if (plan.foundation.namespaced() && !plan.foundation.limits.try_cgroups)
      report({.kind = Report::Kind::kSwept});
  });
  _exit(0);
}

}  // namespace verigate::sandbox::init
