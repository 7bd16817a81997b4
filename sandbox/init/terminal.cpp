#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {

os::Fd open_terminal(const LaunchPlan& plan) {
  const os::Fd master = os::open_file("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  const winsize size = {.ws_row = static_cast<unsigned short>(plan.task.rows),
                        .ws_col = static_cast<unsigned short>(plan.task.columns)};
  os::check(unlockpt(master.get()) | ioctl(master.get(), TIOCSWINSZ, &size), "prepare a terminal");
  os::Fd terminal(os::check(ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC),
                            "open a terminal"));
  report({.kind = Report::Kind::kTerminal}, master);
  return terminal;
}

void attach_terminal(const os::Fd& terminal) {
  os::check(setsid(), "start a session");
  os::check(ioctl(terminal.get(), TIOCSCTTY, 0), "take the terminal");
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
    os::check(dup2(terminal.get(), fd), "attach the terminal");
}

}  // namespace verigate::sandbox::init
