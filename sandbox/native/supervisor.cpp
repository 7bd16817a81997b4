#include "sandbox/native/supervisor.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "sandbox/native/helper.hpp"
#include "sandbox/native/streams.hpp"
#include "sandbox/os/message.hpp"
#include "sandbox/proxy/proxy.hpp"

namespace verigate::sandbox {
namespace {

using Clock = std::chrono::steady_clock;
using init::Report;
using std::chrono::milliseconds;

constexpr milliseconds kTick{100};
/// How long SIGKILL may take. A process in uninterruptible sleep can outlast any wait.
constexpr milliseconds kKillPatience{30'000};
constexpr milliseconds kCancelledKillPatience{1'000};

constexpr const char* kLostDetail =
    "the sandbox's supervising process was killed, or a process would not die";

class Supervision {
 public:
  Supervision(const Helper& helper, Streams& streams, std::optional<Proxy>& proxy,
              const Command& command, const Observer& observer)
      : helper_(helper), streams_(streams), proxy_(proxy), command_(command), observer_(observer) {}

  Outcome run() {
    std::array<pollfd, Streams::kEvents + 1> events = {{{helper_.control(), POLLIN, 0}}};
    const auto stream_events = std::span(events).last<Streams::kEvents>();
    while (!swept_ && escalate()) {
      streams_.watch(stream_events);
      const auto left = std::chrono::ceil<milliseconds>(deadline_ - Clock::now());
      const auto wait = static_cast<int>(std::clamp(left, milliseconds(0), kTick).count());
      const int ready = poll(events.data(), events.size(), wait);
      if (ready < 0 && errno == EINTR) continue;
      if (os::check(ready, "wait for the command") == 0) observer_.on_idle();
      streams_.serve(stream_events);
      if (events[0].revents != 0 && !read_report()) break;
    }
    if (swept_) streams_.drain();
    return outcome();
  }

 private:
  enum class Phase : std::uint8_t { kRunning, kTerminating, kKilling };

  /// Moves to the next phase when it is due. False once there is none.
  bool escalate() {
    const auto now = Clock::now();
    const bool cancelled = observer_.cancelled();
    if (phase_ == Phase::kRunning && (cancelled || now >= deadline_)) {
      if (!wait_status_)
        stopped_as_ = cancelled ? Outcome::Kind::kCancelled : Outcome::Kind::kTimedOut;
      helper_.terminate_all();
      phase_ = Phase::kTerminating;
      deadline_ = now + command_.grace;
    } else if (phase_ == Phase::kTerminating && now >= deadline_) {
      helper_.kill_all();
      phase_ = Phase::kKilling;
      deadline_ = now + kKillPatience;
    } else if (phase_ == Phase::kKilling) {
      if (cancelled) deadline_ = std::min(deadline_, now + kCancelledKillPatience);
      return now < deadline_;
    }
    return true;
  }

  /// False if the helper is gone.
  bool read_report() {
    os::Message message = os::receive_message(helper_.control(), init::kMaxReportBytes);
    if (message.bytes.empty()) return false;
    Report report = init::decode_report(message.bytes);
    if (report.kind == Report::Kind::kSwept) {
      swept_ = true;
    } else if (report.kind == Report::Kind::kEnded) {
      wait_status_ = static_cast<int>(report.value);
      const bool late = Clock::time_point(Clock::duration(report.time)) > start_ + command_.timeout;
      if (late && !stopped_as_) stopped_as_ = Outcome::Kind::kTimedOut;
      if (!late && stopped_as_ == Outcome::Kind::kTimedOut) stopped_as_.reset();
    } else if (report.kind == Report::Kind::kOverLimit) {
      limit_ = static_cast<Limit>(report.value);
    } else if (report.kind == Report::Kind::kSocketRefused) {
      violations_.push_back({Violation::Kind::kIpSocket});
    } else if (report.kind == Report::Kind::kDatagramsExpected) {
      violations_.push_back({Violation::Kind::kDatagram});
    } else if (report.kind == Report::Kind::kWatchedWritten) {
      watched_written_ = true;
    } else if (report.kind == Report::Kind::kListener) {
      proxy_.value().serve(std::move(message.enclosed.at(0)));
    } else if (report.kind == Report::Kind::kTerminal) {
      streams_.use_terminal(std::move(message.enclosed.at(0)));
    } else if (!failure_) {
      failure_ = std::move(report);
    }
    return true;
  }

  [[nodiscard]] Outcome outcome() const {
    Outcome result{.elapsed = std::chrono::duration_cast<milliseconds>(Clock::now() - start_),
                   .violations = violations_,
                   .watched_written = watched_written_};
    if (!limit_ && failure_ && failure_->kind == Report::Kind::kSetupFailed) {
      return {.kind = Outcome::Kind::kSetupFailed, .detail = failure_->detail};
    }
    if (wait_status_ && WIFEXITED(*wait_status_)) result.exit_code = WEXITSTATUS(*wait_status_);
    if (wait_status_ && WIFSIGNALED(*wait_status_)) result.signal = WTERMSIG(*wait_status_);
    if (swept_ && limit_) {
      result.kind = Outcome::Kind::kOverLimit;
      result.limit = limit_;
    } else if (!swept_ || (!wait_status_ && !stopped_as_)) {
      result.detail = kLostDetail;
    } else if (failure_) {
      result.kind = Outcome::Kind::kNotStarted;
      result.detail = failure_->detail;
    } else if (stopped_as_) {
      result.kind = *stopped_as_;
      if (!wait_status_) result.signal = SIGKILL;
    } else {
      result.kind = result.signal ? Outcome::Kind::kSignalled : Outcome::Kind::kExited;
    }
    return result;
  }

  const Helper& helper_;
  Streams& streams_;
  std::optional<Proxy>& proxy_;
  const Command& command_;
  const Observer& observer_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point deadline_ = start_ + command_.timeout;
  Phase phase_ = Phase::kRunning;
  std::optional<Outcome::Kind> stopped_as_;
  std::optional<int> wait_status_;
  std::optional<Report> failure_;
  bool swept_ = false;
  bool watched_written_ = false;
  std::optional<Limit> limit_;
  std::vector<Violation> violations_;
};

void add_command(init::LaunchPlan& plan, const Command& command) {
  plan.task.argv = command.argv;
  plan.task.env = assignments(command.env);
  plan.task.cwd = command.cwd;
  plan.task.watched.assign(command.watched.begin(), command.watched.end());
  plan.task.keep_input = command.input && command.output != Output::kTerminal;
  plan.task.terminal = command.output == Output::kTerminal;
  if (winsize size{};
      plan.task.terminal && ioctl(command.input.value_or(-1), TIOCGWINSZ, &size) == 0) {
    plan.task.rows = size.ws_row;
    plan.task.columns = size.ws_col;
  }
}

}  // namespace

init::LimitPlan plan_limits(const Limits& limits) {
  return {
      .memory_bytes = limits.memory_bytes.value_or(0),
      .processes = limits.processes.value_or(kDefaultProcesses),
      .open_files = limits.open_files.value_or(0),
      .cpu_milliseconds = static_cast<std::uint64_t>(limits.cpu.value_or(milliseconds(0)).count()),
      // Joining one waits on the kernel for longer than the rest of the set-up takes.
      .try_cgroups = limits.memory_bytes || limits.processes};
}

Outcome supervise(HelperPool& helpers, const Planner& planner, const Policy& policy,
                  const Command& command, const Observer& observer) {
  Streams streams(command, observer);
  std::optional<Proxy> proxy;
  std::unique_ptr<Helper> helper;
  try {
    init::LaunchPlan plan = planner();
    add_command(plan, command);
    if (policy.network == Network::kFiltered) {
      if (!plan.foundation.namespaced())
        return {.kind = Outcome::Kind::kSetupFailed,
                .detail = "only namespaces can confine traffic to the proxy"};
      proxy.emplace(policy.hosts);
      Environment env = command.env;
      announce_proxy(env);
      plan.task.env = assignments(env);
      plan.walls.proxy_port = kProxyPort;
    }
    helper = helpers.start(plan, streams.open());
  } catch (const std::system_error& error) {
    return {.kind = Outcome::Kind::kSetupFailed, .detail = error.what()};
  }
  Outcome outcome = Supervision(*helper, streams, proxy, command, observer).run();
  if (proxy) proxy->report(outcome);
  // An overlay must be unmounted before its upper layer is used again.
  if (outcome.kind != Outcome::Kind::kLost && !policy.view) helpers.retire(std::move(helper));
  return outcome;
}

Outcome build_ahead(HelperPool& helpers, const Planner& planner) {
  try {
    init::LaunchPlan plan = planner();
    plan.extent = init::Extent::kWalls;
    std::unique_ptr<Helper> helper = helpers.start(plan);
    constexpr int kPatienceMs = 60'000;
    pollfd event = {helper->control(), POLLIN, 0};
    const std::string bytes =
        TEMP_FAILURE_RETRY(poll(&event, 1, kPatienceMs)) > 0
            ? os::receive_message(helper->control(), init::kMaxReportBytes).bytes
            : "";
    if (bytes.empty()) return {.detail = kLostDetail};
    const Report report = init::decode_report(bytes);
    if (report.kind == Report::Kind::kSetupFailed)
      return {.kind = Outcome::Kind::kSetupFailed, .detail = report.detail};
    if (report.kind != Report::Kind::kReady) return {.detail = kLostDetail};
    helpers.keep(std::move(helper));
    return {.kind = Outcome::Kind::kExited, .exit_code = 0};
  } catch (const std::system_error& error) {
    return {.kind = Outcome::Kind::kSetupFailed, .detail = error.what()};
  }
}

}  // namespace verigate::sandbox
