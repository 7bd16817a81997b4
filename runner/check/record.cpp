#include "matrix/canonical.hpp"
#include "matrix/values.hpp"
#include "runner/check/run_check.hpp"
#include "runner/redaction/redactor.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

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

CheckRecord skipped_record(const matrix::Check& check, receipts::Reason reason) {
  CheckRecord record = {.name = check.name,
                        .reason = reason,
                        .timeout = check.timeout,
                        .command = receipts::sha256(matrix::canonical_form(check.command))};
  if (check.allow_failure) record.allowed_failure = reason == receipts::Reason::kPrerequisiteFailed;
  if (check.min_tests > 0) record.min_tests = check.min_tests;
  return record;
}

std::vector<std::string> paths_for_receipt(const std::vector<std::string>& paths,
                                           const SecretFinder& secrets) {
  return for_receipt(paths, secrets);
}

void record_outcome(CheckRecord& record, const sandbox::Outcome& outcome,
                    const std::vector<matrix::Server>& servers, matrix::NetworkMode network,
                    const SecretFinder& secrets) {
  record.exit_code = outcome.exit_code;
  record.signal = outcome.signal;
  record.duration = outcome.elapsed;
  std::vector<std::string> denied;
  for (const sandbox::Violation& violation : outcome.violations) {
    using Kind = sandbox::Violation::Kind;
    if (violation.kind == Kind::kHostNotAllowed || violation.kind == Kind::kHostDenied ||
        violation.kind == Kind::kAddressBlocked)
      denied.push_back(violation.subject);
  }
  if (network != matrix::NetworkMode::kFiltered && servers.empty()) return;
  record.network = {std::string(name_of(network)), for_receipt(outcome.allowed_hosts, secrets),
                    for_receipt(denied, secrets)};
  std::vector<std::string> names;
  names.reserve(servers.size());
  for (const matrix::Server& server : servers) names.push_back(redacted(secrets, name_of(server)));
  if (!names.empty()) record.network->connect = std::move(names);
}

void record_verdict(const matrix::Check& check, CheckResult& result) {
  const auto [status, reason, limit] = verdict(check, result.facts);
  result.record.status = status;
  result.record.reason = reason;
  result.record.limit = limit;
  if (check.allow_failure) result.record.allowed_failure = is_plain_failure(check, result.facts);
}

Inspection traces_of(Inspection earlier, const Inspection& later) {
  const auto add = [](std::vector<std::string>& all, const std::vector<std::string>& more) {
    const std::set<std::string> known(all.begin(), all.end());
    std::ranges::copy_if(more, std::back_inserter(all),
                         [&](const std::string& path) { return !known.contains(path); });
  };
  add(earlier.difference.touched, later.difference.touched);
  add(earlier.new_caches, later.new_caches);
  earlier.git_moved = earlier.git_moved || later.git_moved;
  return earlier;
}

void judge(const matrix::Check& check, const Inspection& inspection, const SecretFinder& secrets,
           CheckResult& result) {
  CheckRecord& record = result.record;
  const std::vector<receipts::Change>& changes = inspection.difference.changes;
  const Inspection traces = traces_of(result.earlier, inspection);
  const std::vector<std::string>& touched = traces.difference.touched;
  record.fingerprint_after = inspection.fingerprint;
  record.changes = for_receipt(changes, secrets);
  record.change_count = std::ssize(changes);
  record.changed_outside = inspection.changed_outside;
  record.git_moved = changes.empty() ? traces.git_moved : inspection.git_moved;
  record.touched = for_receipt(touched, secrets);
  record.touched_count = std::ssize(touched);
  record.caches = for_receipt(traces.new_caches, secrets);
  const bool same = changes.empty() && inspection.fingerprint == record.fingerprint_before;
  result.facts.workspace = same ? WorkspaceState::kUnchanged : WorkspaceState::kChanged;
  record_verdict(check, result);
}

}  // namespace verigate::runner
