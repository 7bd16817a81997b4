#include "runner/check/verdict.hpp"

namespace verigate::runner {
namespace {

using receipts::Reason;
using receipts::Status;
using Kind = sandbox::Outcome::Kind;

Verdict of_command(const CheckFacts& facts) {
  switch (facts.outcome.kind) {
    case Kind::kExited:
    case Kind::kSignalled:
      if (facts.outcome.succeeded()) return {Status::kPassed};
      if (facts.out_of_files) return {Status::kFailed, Reason::kLimitExceeded, "open-files"};
      return {Status::kFailed, Reason::kCheckFailed};
    case Kind::kTimedOut: return {Status::kTimeout, Reason::kTimedOut};
    case Kind::kOverLimit:
      return {Status::kFailed, Reason::kLimitExceeded, name_of(facts.outcome.limit.value())};
    case Kind::kCancelled: return {Status::kError, Reason::kInterrupted};
    case Kind::kNotStarted: return {Status::kError, Reason::kCommandNotStarted};
    case Kind::kSetupFailed: return {Status::kError, Reason::kIsolationUnavailable};
    case Kind::kServiceFailed: return {Status::kFailed, Reason::kServiceFailed};
    case Kind::kLost: break;
  }
  return {Status::kError, Reason::kGateFailed};
}

/// Why a command that exited with 0 has failed all the same.
std::optional<Reason> objection(const matrix::Check& check, const CheckFacts& facts) {
  const bool has_report = facts.missing_reports < check.junit.size();
  const bool none_ran = facts.tests.total == 0 && (facts.tally == Tally::kNoTests ||
                                                   (has_report && facts.tally == Tally::kUnknown));
  if (facts.tests.failed > 0) return Reason::kTestsFailed;
  if (facts.unusable_reports > 0) return Reason::kReportUnusable;
  // Where a report is missing, that is the better explanation.
  if (facts.tests.total - facts.tests.skipped < check.min_tests)
    return facts.missing_reports > 0 && !check.allow_zero_tests ? Reason::kReportUnusable
                                                                : Reason::kTooFewTests;
  if (!check.allow_zero_tests && none_ran) return Reason::kNoTestsCollected;
  if (!check.allow_zero_tests && facts.missing_reports > 0) return Reason::kReportUnusable;
  if (facts.created_protected_path) return Reason::kProtectedPathCreated;
  return std::nullopt;
}

}  // namespace

Verdict verdict(const matrix::Check& check, const CheckFacts& facts) {
  if (facts.interrupted) return {Status::kError, Reason::kInterrupted};
  Verdict command = of_command(facts);
  const Kind kind = facts.outcome.kind;
  if (kind == Kind::kCancelled || kind == Kind::kSetupFailed || kind == Kind::kLost) return command;
  // The workspace was not inspected after this check, so it cannot pass.
  if (facts.workspace == WorkspaceState::kNotInspected)
    return {Status::kError, Reason::kGateFailed};
  if (facts.workspace == WorkspaceState::kChanged)
    return {Status::kInvalid, Reason::kWorkspaceChanged, command.limit};
  if (command.reason) return command;
  const std::optional<Reason> reason = objection(check, facts);
  return {reason ? Status::kFailed : Status::kPassed, reason};
}

bool is_plain_failure(const matrix::Check& check, const CheckFacts& facts) {
  const std::optional<Reason> reason = verdict(check, facts).reason;
  return reason && reason != Reason::kInterrupted && reason != Reason::kGateFailed &&
         reason != Reason::kIsolationUnavailable && reason != Reason::kWorkspaceChanged &&
         !facts.created_protected_path;
}

}  // namespace verigate::runner
