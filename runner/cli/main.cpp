#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <span>

#include "receipts/text.hpp"
#include "runner/cli/cli.hpp"
#include "runner/report/report.hpp"

namespace verigate::runner {
namespace {

void prepare_process() {
  // A file that took the number of a closed standard stream would get our messages.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) os::check(open("/dev/null", O_RDONLY), "open /dev/null");
  }
  // A reader that left, or a file size limit, must not end a run before its receipt is written.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  // Keeps the key out of core dumps, and from this user's other processes.
  prctl(PR_SET_DUMPABLE, 0);
}

int report(const Failure& failure) {
  const Environment env = sandbox::current_environment();
  const std::string message = message_of(failure);
  const std::string text =
      Defuser(platform_of(env)).feed(message) + tell_github_of_error(env, "no verdict", message);
  static_cast<void>(std::fputs(text.c_str(), stderr));
  return static_cast<int>(failure.code());
}

int report(const matrix::MatrixError& error) {
  constexpr std::size_t kShown = 10;
  const std::span faults(error.diagnostics());
  for (const matrix::Diagnostic& fault : faults.first(std::min(faults.size(), kShown))) {
    report({ExitCode::kRefused, receipts::one_line(describe(fault)),
            receipts::one_line(fault.remedy)});
  }
  return static_cast<int>(ExitCode::kRefused);
}

}  // namespace
}  // namespace verigate::runner

int main(int argc, char** argv) {
  namespace runner = verigate::runner;
  try {
    runner::prepare_process();
    return runner::carry_out({argv + std::min(argc, 1), argv + argc},
                             verigate::sandbox::current_environment());
  } catch (const verigate::matrix::MatrixError& error) {
    return runner::report(error);
  } catch (const std::exception& error) {
    return runner::report(runner::as_failure(error));
  }
}
