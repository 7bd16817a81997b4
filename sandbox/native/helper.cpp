#include "sandbox/native/helper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "sandbox/native/embedded.hpp"
#include "sandbox/os/message.hpp"
#include "sandbox/os/spawn.hpp"

namespace verigate::sandbox {
namespace {

/// A host that refused one of these would show it only once a command ran and could not be ended.
/// So each is tried with arguments that give a known answer.
void require_supervision() {
  os::check(kill(getpid(), 0), "send a signal");
  os::check(TEMP_FAILURE_RETRY(poll(nullptr, 0, 0)), "wait for events");
  if (waitpid(getpid(), nullptr, WNOHANG) < 0 && errno != ECHILD)
    os::throw_errno("wait for a process");
  if (ioctl(-1, FIONCLEX) < 0 && errno != EBADF) os::throw_errno("use ioctl");
  if (shutdown(-1, SHUT_WR) < 0 && errno != EBADF) os::throw_errno("shut a socket down");
  if (msghdr nothing{}; recvmsg(-1, &nothing, 0) < 0 && errno != EBADF)
    os::throw_errno("receive a message");
}

/// Our end of a new control socket, and the helper's.
std::pair<os::Fd, os::Fd> control_pair() {
  std::array<int, 2> ends{};
  os::check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "create a socket");
  return {os::Fd(ends[0]), os::Fd(ends[1])};
}

}  // namespace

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

Helper::Helper() {
  require_supervision();
  const os::Fd nothing = os::open_file("/dev/null", O_RDWR);
  os::Fd far_end;
  std::tie(control_, far_end) = control_pair();

  // A fresh program with no environment holds nothing of this process, such as a signing key.
  launcher_ =
      os::spawn("/proc/self/fd/" + std::to_string(init::kImageFd), {"verigate-init"}, {},
                {nothing.get(), nothing.get(), nothing.get(), far_end.get(), helper_image().get()});
}

Helper::~Helper() {
  kill_all(control_.get());
  earlier_control_ = {};
  // The socket hangs up as the launcher exits. One that is stuck must not hold the caller.
  constexpr int kPatienceMs = 500;
  if (!hangs_up_within(kPatienceMs)) kill(launcher_, SIGKILL);
  os::wait_for(launcher_);
}

bool Helper::hangs_up_within(int milliseconds) const {
  pollfd hangup = {control_.get(), POLLRDHUP, 0};
  return TEMP_FAILURE_RETRY(poll(&hangup, 1, milliseconds)) > 0;
}

void Helper::send(const init::LaunchPlan& plan, std::span<const os::Fd> streams) {
  send_plan(control_.get(), plan, streams);
  stays_ = stays_ || plan.lets_launcher_stay();
  sent_ = plan;
}

bool Helper::can_repeat(const init::Foundation& foundation) const {
  // A way out would leave addresses or listeners in the network's namespace.
  return stays_ && sent_.foundation == foundation && sent_.walls.doors.empty() &&
         sent_.walls.proxy_port == 0;
}

void Helper::begin_again() {
  // On a socket of its own, nothing that was said of one command can be taken for the next.
  auto [ours, theirs] = control_pair();
  if (!os::send_message(control_.get(), {init::kAgain}, {theirs.get()}))
    os::throw_errno("instruct the sandbox");
  earlier_control_ = std::exchange(control_, std::move(ours));
  sent_ = {.extent = init::Extent::kFoundation, .foundation = std::move(sent_.foundation)};
}

void send_plan(int control, const init::LaunchPlan& plan, std::span<const os::Fd> streams) {
  const os::Fd file = sealed_file("verigate-plan", encode(plan));
  std::vector<int> enclosed = {file.get()};
  for (const os::Fd& stream : streams) enclosed.push_back(stream.get());
  // If it has given up already, its reports say why.
  if (!os::send_message(control, {init::kPlan}, enclosed) && errno != EPIPE && errno != ECONNRESET)
    os::throw_errno("instruct the sandbox");
}

bool Helper::can_continue_with(const init::LaunchPlan& plan) const {
  return sent_.extent < plan.extent && sent_.foundation == plan.foundation &&
         (sent_.extent == init::Extent::kFoundation || sent_.walls == plan.walls) && !has_exited();
}

void terminate_all(int control) { os::send_message(control, {init::kTerminate}, {}); }

void kill_all(int control) { shutdown(control, SHUT_WR); }

}  // namespace verigate::sandbox
