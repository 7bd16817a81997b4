#pragma once

#include <semaphore.h>
#include <sys/types.h>

#include <functional>

#include "sandbox/init/stand_in.hpp"

namespace verigate::sandbox::init {

/// Starts the sandbox's programs, each in a process group of its own.
///
/// A command and its services must share one Landlock domain and one seccomp listener, or they
/// could not reach each other. Those are inherited, so a thread of init's enters them and forks
/// them all.
class Starter {
 public:
  /// `answerer` is the way to the thread that answers intercepted calls, if there is one.
  Starter(const LaunchPlan& plan, const StandInUser& user, os::Fd answerer);
  Starter(const Starter&) = delete;
  Starter& operator=(const Starter&) = delete;
  ~Starter() = default;

  pid_t start_command(const os::Fd& terminal);
  /// It has no input. Returns once it runs, or has said on `output` why it cannot and has ended.
  pid_t start_aside(const Program& program, const os::Fd& output);

 private:
  /// In the new process, `attach` gives it its streams and `run` becomes the program.
  pid_t start(const Program& program, const std::function<void()>& attach,
              const std::function<void()>& run);
  void enter_domain(pid_t thread) const;
  [[noreturn]] void serve();

  const LaunchPlan& plan_;
  const StandInUser& user_;
  os::Fd answerer_;
  pid_t init_;
  bool has_thread_;
  std::function<void()> job_;
  sem_t asked_{};
  sem_t done_{};
};

/// Whether init has the command's seccomp filter, and so passes it on.
bool filters_init(const LaunchPlan& plan);

}  // namespace verigate::sandbox::init
