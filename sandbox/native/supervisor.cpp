#include "sandbox/native/supervisor.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "sandbox/native/helper.hpp"

namespace verigate::sandbox {
namespace {

using Clock = std::chrono::steady_clock;
using init::Report;
using std::chrono::milliseconds;

constexpr milliseconds kTick{100};
/// How long SIGKILL may take. A process in uninterruptible sleep can outlast any wait.
constexpr milliseconds kKillPatience{30'000};
constexpr milliseconds kCancelledKillPatience{1'000};

class Supervision {
 public:
  Supervision(const Helper& helper, const Command& command, const Observer& observer)
      : helper_(helper), command_(command), observer_(observer) {}

  Outcome run() {
    std::array<pollfd, 2> events = {
        {{helper_.output(), POLLIN, 0}, {helper_.control(), POLLIN, 0}}};
    while (!swept_ && escalate()) {
      const auto left = std::chrono::ceil<milliseconds>(deadline_ - Clock::now());
      const auto wait = static_cast<int>(std::clamp(left, milliseconds(0), kTick).count());
      const int ready = poll(events.data(), events.size(), wait);
      if (ready < 0 && errno == EINTR) continue;
      if (os::check(ready, "wait for the command") == 0) observer_.on_idle();
      if (events[0].revents != 0 && read_output() == 0) events[0].fd = -1;
      if (events[1].revents != 0 && !read_report()) break;
    }
    while (swept_ && read_output() > 0) {
    }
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

  ssize_t read_output() {
    const ssize_t got = read(helper_.output(), buffer_.data(), buffer_.size());
    if (got > 0) observer_.on_output({buffer_.data(), static_cast<std::size_t>(got)});
    return got;
  }

  /// False if the helper is gone.
  bool read_report() {
    const ssize_t got = recv(helper_.control(), buffer_.data(), init::kMaxReportBytes, 0);
    // A helper that exits with our order unread resets the socket; its reports are still queued.
    if (got <= 0) return got < 0 && (errno == EINTR || errno == ECONNRESET);
    Report report = init::decode_report({buffer_.data(), static_cast<std::size_t>(got)});
    if (report.kind == Report::Kind::kSwept) {
      swept_ = true;
    } else if (report.kind == Report::Kind::kEnded) {
      wait_status_ = static_cast<int>(report.wait_status);
    } else if (!failure_) {
      failure_ = std::move(report);
    }
    return true;
  }

  [[nodiscard]] Outcome outcome() const {
    Outcome result{.elapsed = std::chrono::duration_cast<milliseconds>(Clock::now() - start_)};
    if (failure_ && failure_->kind == Report::Kind::kSetupFailed) {
      return {.kind = Outcome::Kind::kSetupFailed, .detail = failure_->detail};
    }
    if (wait_status_ && WIFEXITED(*wait_status_)) result.exit_code = WEXITSTATUS(*wait_status_);
    if (wait_status_ && WIFSIGNALED(*wait_status_)) result.signal = WTERMSIG(*wait_status_);
    if (!swept_ || (!wait_status_ && !stopped_as_)) {
      result.detail = "the sandbox's supervising process was killed, or a process would not die";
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
  const Command& command_;
  const Observer& observer_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point deadline_ = start_ + command_.timeout;
  Phase phase_ = Phase::kRunning;
  std::optional<Outcome::Kind> stopped_as_;
  std::optional<int> wait_status_;
  std::optional<Report> failure_;
  bool swept_ = false;
  std::vector<char> buffer_ = std::vector<char>(65536);
};

}  // namespace

Outcome supervise(const std::function<init::LaunchPlan()>& confinement, const Command& command,
                  const Observer& observer) {
  std::optional<Helper> helper;
  try {
    init::LaunchPlan plan = confinement();
    plan.argv = command.argv;
    plan.env = assignments(command.env);
    plan.cwd = command.cwd;
    helper.emplace(plan);
  } catch (const std::system_error& error) {
    return {.kind = Outcome::Kind::kSetupFailed, .detail = error.what()};
  }
  return Supervision(*helper, command, observer).run();
}

}  // namespace verigate::sandbox
