#include "sandbox/native/helper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "sandbox/native/embedded.hpp"
#include "sandbox/os/spawn.hpp"

namespace verigate::sandbox {
std::string attempt_unconfined(const std::string& action, const std::string& target,
                               const Environment& env) {
  const os::Fd nothing = os::open_file("/dev/null", O_RDWR);
  os::Pipe output = os::make_pipe();
  const pid_t child =
      os::spawn("/proc/self/fd/3", {"verigate-init", action, target}, assignments(env),
                {nothing.get(), output.write.get(), nothing.get(), helper_image().get()});
  output.write = {};
  const std::string result = os::read_all(output.read.get());
  return os::wait_for(child) == 0 ? result : "crashed";
}

Helper::Helper(const init::LaunchPlan& plan, const std::array<os::Fd, 3>& standard_streams) {
  const os::Fd image = helper_image();
  const os::Fd plan_file = sealed_file("verigate-plan", encode(plan));
  const auto& [input, output, errors] = standard_streams;
  std::array<int, 2> ends{};
  os::check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "create a socket");
  control_ = os::Fd(ends[0]);
  const os::Fd far_end(ends[1]);

  // A fresh program with no environment holds nothing of this process, such as a signing key.
  launcher_ = os::spawn(
      "/proc/self/fd/" + std::to_string(init::kImageFd), {"verigate-init"}, {},
      {input.get(), output.get(), errors.get(), far_end.get(), plan_file.get(), image.get()});
}

Helper::~Helper() {
  kill_all();
  // The socket hangs up as the launcher exits. One that is stuck must not hold the caller.
  constexpr int kPatienceMs = 500;
  pollfd hangup = {control_.get(), POLLRDHUP, 0};
  if (TEMP_FAILURE_RETRY(poll(&hangup, 1, kPatienceMs)) <= 0) kill(launcher_, SIGKILL);
  os::wait_for(launcher_);
}

void Helper::terminate_all() const { send(control_.get(), &init::kTerminate, 1, MSG_NOSIGNAL); }

void Helper::kill_all() const { shutdown(control_.get(), SHUT_WR); }

}  // namespace verigate::sandbox
