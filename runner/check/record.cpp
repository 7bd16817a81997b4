#include "runner/check/record.hpp"

#include "matrix/canonical.hpp"
#include "matrix/values.hpp"
#include "runner/redaction/redactor.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;
using receipts::Reason;
using receipts::Status;

std::string& path_of(std::string& path) { return path; }
std::string& path_of(receipts::Change& change) { return change.path; }

/// Keeps a receipt far below its size limit, whatever a check did.
template <typename Item>
std::vector<Item> for_receipt(const std::vector<Item>& items, const SecretFinder& secrets) {
  constexpr std::size_t kMostItems = 1000;
  constexpr std::size_t kMostBytes = 50'000;
  std::vector<Item> kept;
  for (std::size_t bytes = 0;
       kept.size() < std::min(items.size(), kMostItems) && bytes < kMostBytes;) {
    std::string& path = path_of(kept.emplace_back(items[kept.size()]));
    path = redacted(secrets, path);
    bytes += path.size();
  }
  return kept;
}

}  // namespace

CheckRecord initial_record(const matrix::Check& check, bool selected) {
  return {.name = check.name,
          .reason = selected ? Reason::kRunStopped : Reason::kNotSelected,
          .timeout = check.timeout,
          .command = receipts::sha256(matrix::canonical_form(check.command))};
}

void record_failure(CheckRecord& record, Reason reason) {
  record.status = Status::kFailed;
  record.reason = reason;
}

void record_error(CheckRecord& record, Reason reason) {
  record.status = Status::kError;
  record.reason = reason;
}

void record_outcome(CheckRecord& record, const sandbox::Outcome& outcome) {
  using Kind = sandbox::Outcome::Kind;
  record.exit_code = outcome.exit_code;
  record.signal = outcome.signal;
  record.duration = outcome.elapsed;
  switch (outcome.kind) {
    case Kind::kExited:
    case Kind::kSignalled:
      record.status = outcome.succeeded() ? Status::kPassed : Status::kFailed;
      record.reason = outcome.succeeded() ? std::nullopt : std::optional(Reason::kCheckFailed);
      return;
    case Kind::kTimedOut:
      record.status = Status::kTimeout;
      record.reason = Reason::kTimedOut;
      return;
    case Kind::kOverLimit:
      record.limit = sandbox::name_of(outcome.limit.value());
      return record_failure(record, Reason::kLimitExceeded);
    case Kind::kCancelled: return record_error(record, Reason::kInterrupted);
    case Kind::kNotStarted: return record_error(record, Reason::kCommandNotStarted);
    case Kind::kSetupFailed: return record_error(record, Reason::kIsolationUnavailable);
    case Kind::kLost: return record_error(record, Reason::kGateFailed);
  }
}

void record_network(CheckRecord& record, matrix::NetworkMode mode, const sandbox::Outcome& outcome,
                    const SecretFinder& secrets) {
  std::vector<std::string> denied;
  for (const sandbox::Violation& violation : outcome.violations) {
    if (!violation.subject.empty()) denied.push_back(violation.subject);
  }
  if (mode == matrix::NetworkMode::kFiltered)
    record.network = {std::string(name_of(mode)), for_receipt(outcome.allowed_hosts, secrets),
                      for_receipt(denied, secrets)};
}

void record_boundary(CheckRecord& record, const Inspection& boundary, const SecretFinder& secrets) {
  const auto& [changes, touched] = boundary.difference;
  record.fingerprint_after = boundary.fingerprint;
  record.changes = for_receipt(changes, secrets);
  record.change_count = std::ssize(changes);
  record.changed_outside = boundary.changed_outside;
  record.touched = for_receipt(touched, secrets);
  record.touched_count = std::ssize(touched);
  record.caches = for_receipt(boundary.new_caches, secrets);
  if (changes.empty() && record.fingerprint_after == record.fingerprint_before) return;
  record.status = Status::kInvalid;
  record.reason = Reason::kWorkspaceChanged;
}

}  // namespace verigate::runner
