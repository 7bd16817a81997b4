#include "sandbox/native/supervisor.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sandbox/native/helper.hpp"
#include "sandbox/native/streams.hpp"
#include "sandbox/native/testimony.hpp"
#include "sandbox/os/message.hpp"
#include "sandbox/proxy/forwarder.hpp"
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

/// How a command reaches what its policy allows.
struct WaysOut {
  std::optional<Proxy> proxy;
  std::optional<Forwarder> forwarder;
};

class Supervision {
 public:
  Supervision(int control, Streams& streams, WaysOut& ways, const Command& command,
              const Observer& observer)
      : control_(control), streams_(streams), ways_(ways), command_(command), observer_(observer) {
    // Init keeps the services' own time.
    for (const Service& service : command.services)
      deadline_ += service.ready_timeout + command.grace;
  }

  Outcome run() {
    Clock::time_point heard = start_;
    while (!testimony_.is_swept() && escalate()) {
      std::vector<pollfd> events = streams_.watch();
      events.push_back({control_, POLLIN, 0});
      const auto left = std::chrono::ceil<milliseconds>(deadline_ - Clock::now());
      const auto wait = static_cast<int>(std::clamp(left, milliseconds(0), kTick).count());
      const int ready = poll(events.data(), events.size(), wait);
      if (ready < 0 && errno == EINTR) continue;
      os::check(ready, "wait for the command");
      const bool spoke = streams_.serve(events);
      const bool idle = !spoke && Clock::now() - heard >= kTick;
      if (idle) observer_.on_idle();
      if (spoke || idle) heard = Clock::now();
      if (events.back().revents != 0 && !read_report()) break;
    }
    if (testimony_.is_swept()) streams_.drain();
    Outcome outcome = testimony_.outcome();
    if (outcome.kind != Outcome::Kind::kSetupFailed)
      outcome.elapsed = std::chrono::duration_cast<milliseconds>(Clock::now() - start_);
    return outcome;
  }

 private:
  enum class Phase : std::uint8_t { kRunning, kTerminating, kKilling };

  /// Moves to the next phase when it is due. False once there is none.
  bool escalate() {
    const auto now = Clock::now();
    const bool cancelled = observer_.cancelled();
    if (phase_ == Phase::kRunning && (cancelled || now >= deadline_)) {
      testimony_.stop_as(cancelled ? Outcome::Kind::kCancelled : Outcome::Kind::kTimedOut);
      terminate_all(control_);
      phase_ = Phase::kTerminating;
      deadline_ = now + command_.grace;
    } else if (phase_ == Phase::kTerminating && now >= deadline_) {
      kill_all(control_);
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
    os::Message message = os::receive_message(control_, init::kMaxReportBytes);
    if (message.bytes.empty()) return false;
    const Report report = init::decode_report(message.bytes);
    testimony_.add(report);
    const auto enclosed = [&] { return std::move(message.enclosed.at(0)); };
    if (report.kind == Report::Kind::kStarted) {
      if (phase_ == Phase::kRunning)
        deadline_ = Clock::time_point(Clock::duration(report.time)) + command_.timeout;
      observer_.on_start();
    } else if (report.kind == Report::Kind::kListener) {
      ways_.proxy.value().serve(enclosed());
    } else if (report.kind == Report::Kind::kDoor) {
      ways_.forwarder.value().serve(enclosed(), report.value);
    } else if (report.kind == Report::Kind::kTerminal) {
      streams_.use_terminal(enclosed());
    } else if (report.kind == Report::Kind::kServiceStarted) {
      streams_.add_service(report.service, enclosed());
    }
    return true;
  }

  int control_;
  Streams& streams_;
  WaysOut& ways_;
  const Command& command_;
  const Observer& observer_;
  Testimony testimony_{command_};
  Clock::time_point start_ = Clock::now();
  Clock::time_point deadline_ = start_ + command_.timeout;
  Phase phase_ = Phase::kRunning;
};

}  // namespace

Outcome refusal(const std::string& detail) {
  return {.kind = Outcome::Kind::kSetupFailed, .detail = detail};
}

Outcome supervise(const Handover& hand_over, const Planner& planner, const Policy& policy,
                  const Command& command, const Observer& observer) {
  if (!policy.non_root &&
      (command.non_root || std::ranges::any_of(command.services, &Service::non_root)))
    return refusal("the policy lacks 'non_root', which the command or a service asks for");
  Streams streams(command, observer);
  WaysOut ways;
  int control = -1;
  try {
    init::LaunchPlan plan = planner();
    plan_task(policy, command, plan);
    if (policy.network == Network::kFiltered) {
      if (!plan.foundation.apart())
        return refusal("only namespaces can confine traffic to the proxy");
      ways.proxy.emplace(policy.hosts);
    }
    if (!plan.walls.doors.empty()) ways.forwarder.emplace(policy.servers);
    control = hand_over(plan, streams.open());
  } catch (const std::runtime_error& error) {
    return refusal(error.what());
  }
  Outcome outcome = Supervision(control, streams, ways, command, observer).run();
  if (ways.proxy) ways.proxy->report(outcome);
  if (ways.forwarder) ways.forwarder->report(outcome);
  return outcome;
}

Outcome supervise(HelperPool& helpers, const Planner& planner, const Policy& policy,
                  const Command& command, const Observer& observer) {
  std::unique_ptr<Helper> helper;
  const auto hand_over = [&](const init::LaunchPlan& plan, std::span<const os::Fd> streams) {
    helper = helpers.start(plan, streams);
    return helper->control();
  };
  Outcome outcome = supervise(hand_over, planner, policy, command, observer);
  // An overlay must be unmounted before its upper layer is used again.
  if (helper && outcome.kind != Outcome::Kind::kLost && !policy.view)
    helpers.retire(std::move(helper), outcome.kind == Outcome::Kind::kExited);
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
    if (report.kind == Report::Kind::kSetupFailed) return refusal(report.detail);
    if (report.kind != Report::Kind::kReady) return {.detail = kLostDetail};
    helpers.keep(std::move(helper));
    return {.kind = Outcome::Kind::kExited, .exit_code = 0};
  } catch (const std::system_error& error) {
    return refusal(error.what());
  }
}

}  // namespace verigate::sandbox
