#include "sandbox/native/testimony.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace verigate::sandbox {
namespace {

using init::Report;
using Fate = ServiceOutcome::Fate;

/// For an Outcome or a ServiceOutcome.
void note_status(int wait_status, auto& outcome) {
  if (WIFEXITED(wait_status)) outcome.exit_code = WEXITSTATUS(wait_status);
  if (WIFSIGNALED(wait_status)) outcome.signal = WTERMSIG(wait_status);
}

}  // namespace

void Testimony::add(const Report& report) {
  switch (report.kind) {
    case Report::Kind::kSwept: swept_ = true; break;
    case Report::Kind::kStarted:
      started_ = std::chrono::nanoseconds(report.time);
      taken_port_.clear();
      break;
    case Report::Kind::kEnded: note_end(report); break;
    case Report::Kind::kOverLimit: so_far_.limit = static_cast<Limit>(report.value); break;
    case Report::Kind::kWatchedWritten: so_far_.watched_written = true; break;
    case Report::Kind::kSocketRefused:
      so_far_.violations.push_back({Violation::Kind::kIpSocket});
      break;
    case Report::Kind::kDatagramsExpected:
      so_far_.violations.push_back({Violation::Kind::kDatagram});
      break;
    case Report::Kind::kPortTaken:
      so_far_.violations.push_back({Violation::Kind::kPortTaken, report.detail});
      if (started_.count() == 0) taken_port_ = report.detail;
      break;
    case Report::Kind::kServiceStarted:
    case Report::Kind::kServiceEnded:
    case Report::Kind::kServiceNeverReady:
    case Report::Kind::kServicePortTaken:
    case Report::Kind::kServiceKilled: note_service(report); break;
    case Report::Kind::kTerminal:
    case Report::Kind::kListener:
    case Report::Kind::kDoor: break;
    case Report::Kind::kReady:
    case Report::Kind::kSetupFailed:
    case Report::Kind::kNotStarted:
      if (!failure_) failure_ = report;
  }
}

void Testimony::note_end(const Report& report) {
  wait_status_ = static_cast<int>(report.value);
  const bool late = std::chrono::nanoseconds(report.time) > started_ + timeout_;
  if (late && !stopped_as_) stopped_as_ = Outcome::Kind::kTimedOut;
  if (!late && stopped_as_ == Outcome::Kind::kTimedOut) stopped_as_.reset();
}

void Testimony::note_service(const Report& report) {
  ServiceOutcome& service = so_far_.services.at(report.service);
  if (service.failed()) return;
  if (report.kind == Report::Kind::kServiceStarted) {
    service.fate = Fate::kStopped;
    taken_port_.clear();
  } else if (report.kind == Report::Kind::kServiceKilled) {
    service.fate = Fate::kKilled;
  } else if (report.kind == Report::Kind::kServicePortTaken) {
    service = {.fate = Fate::kPortTaken, .detail = report.detail};
  } else if (!taken_port_.empty()) {
    service = {.fate = Fate::kPortTaken, .detail = std::exchange(taken_port_, "")};
  } else if (report.kind == Report::Kind::kServiceNeverReady) {
    service = {.fate = Fate::kNeverReady, .detail = report.detail};
  } else {
    service.fate = Fate::kEndedEarly;
    note_status(static_cast<int>(report.value), service);
  }
}

void Testimony::stop_as(Outcome::Kind kind) {
  if (!wait_status_) stopped_as_ = kind;
}

Outcome Testimony::outcome() const {
  if (!so_far_.limit && failure_ && failure_->kind == Report::Kind::kSetupFailed)
    return {.kind = Outcome::Kind::kSetupFailed, .detail = failure_->detail};
  Outcome result = so_far_;
  if (wait_status_) note_status(*wait_status_, result);
  const bool service_failed = std::ranges::any_of(result.services, &ServiceOutcome::failed);
  if (!swept_ || (!result.limit && !service_failed && !wait_status_ && !stopped_as_)) {
    result.limit.reset();
    result.detail = kLostDetail;
  } else if (result.limit) {
    result.kind = Outcome::Kind::kOverLimit;
  } else if (failure_) {
    result.kind = Outcome::Kind::kNotStarted;
    result.detail = failure_->detail;
  } else if (service_failed && stopped_as_ != Outcome::Kind::kCancelled) {
    result.kind = Outcome::Kind::kServiceFailed;
  } else if (stopped_as_) {
    result.kind = *stopped_as_;
    if (!wait_status_) result.signal = SIGKILL;
  } else {
    result.kind = result.signal ? Outcome::Kind::kSignalled : Outcome::Kind::kExited;
  }
  return result;
}

}  // namespace verigate::sandbox
