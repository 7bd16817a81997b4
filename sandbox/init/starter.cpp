#include "sandbox/init/starter.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <thread>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::init {
namespace {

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

[[noreturn]] void execute(Program program) {
  // A folder that an earlier command swapped for a symlink fails here.
  const os::Fd cwd = os::open_exact(AT_FDCWD, program.cwd);
  os::check(cwd ? fchdir(cwd.get()) : -1, "cannot enter", program.cwd);
  if (program.argv.empty()) _exit(0);
  std::vector<char*> env = os::exec_array(program.env);
  environ = env.data();
  execvp(first_on_path(program.argv[0]).c_str(), os::exec_array(program.argv).data());
  os::throw_errno("cannot run '" + program.argv[0] + "'");
}

void lead_group() { os::check(setpgid(0, 0), "create a process group"); }

}  // namespace

bool filters_init(const LaunchPlan& plan) {
  return plan.foundation.apart() && plan.walls.stand_in != StandIn::kMapped;
}

Starter::Starter(const LaunchPlan& plan, const StandInUser& user, os::Fd answerer)
    : plan_(plan),
      user_(user),
      answerer_(std::move(answerer)),
      init_(getpid()),
      has_thread_(!plan.task.services.empty()) {
  if (!has_thread_) return;
  os::check(sem_init(&asked_, 0, 0) | sem_init(&done_, 0, 0), "create a semaphore");
  std::thread(&Starter::serve, this).detach();
}

pid_t Starter::start_command(const os::Fd& terminal) {
  const Program& command = plan_.task.command;
  return start(
      command, [&] { terminal ? attach_terminal(terminal) : lead_group(); },
      [&] { or_report(Report::Kind::kNotStarted, [&] { execute(command); }); });
}

pid_t Starter::start_aside(const Program& program, const os::Fd& output) {
  const auto attach = [&] {
    os::check(setsid(), "start a session");
    detach_standard_input();
    os::check(dup2(output.get(), STDOUT_FILENO) | dup2(output.get(), STDERR_FILENO),
              "take over a stream");
  };
  os::Pipe failed = os::make_pipe();
  const pid_t child = start(program, attach, [&] {
    try {
      execute(program);
    } catch (const std::exception& error) {
      dprintf(STDERR_FILENO, "%s\n", error.what());
      dprintf(failed.write.get(), "!");
    }
  });
  failed.write = {};
  if (siginfo_t ending{}; !os::read_all(failed.read.get(), 1).empty())
    TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(child), &ending, WEXITED | WNOWAIT));
  return child;
}

pid_t Starter::start(const Program& program, const std::function<void()>& attach,
                     const std::function<void()>& run) {
  pid_t child = 0;
  int cause = 0;
  job_ = [&] {
    child = fork();
    cause = errno;
    if (child != 0) return;
    or_report(Report::Kind::kSetupFailed, [&] {
      attach();
      reset_signals();
      if (!has_thread_) enter_domain(init_);
      set_resource_limits(plan_);
      user_.prepare_for(program);
      if (plan_.foundation.method != Method::kNone && !filters_init(plan_))
        install_seccomp(plan_.walls.seccomp_program);
    });
    run();
    _exit(kCannotRun);
  };
  if (has_thread_) {
    sem_post(&asked_);
    TEMP_FAILURE_RETRY(sem_wait(&done_));
  } else {
    job_();
  }
  errno = cause;
  return os::check(child, "create a process");
}

/// The rest of init stays outside, and so out of the command's reach.
void Starter::enter_domain(pid_t thread) const {
  if (plan_.foundation.method == Method::kLandlock) {
    if (has_thread_ || plan_.walls.landlock_abi < kAbiWithScopes) shield_supervisors(init_, thread);
    intercept_calls(plan_, answerer_);
  }
  if (plan_.walls.landlock_abi > 0) apply_landlock(plan_);
}

void Starter::serve() {
  or_report(Report::Kind::kSetupFailed, [&] { enter_domain(gettid()); });
  while (true) {
    TEMP_FAILURE_RETRY(sem_wait(&asked_));
    job_();
    sem_post(&done_);
  }
}

}  // namespace verigate::sandbox::init
