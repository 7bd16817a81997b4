#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/run_check.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

bool is_worth_another_try(const matrix::Check& check, const CheckResult& result) {
  return is_plain_failure(check, result.facts) &&
         result.record.reason != receipts::Reason::kCommandNotStarted && stop_signal() == 0;
}

void add_hosts(const std::vector<std::string>& earlier, std::vector<std::string>& hosts) {
  constexpr std::size_t kMost = 1000;
  for (const std::string& host : earlier) {
    if (hosts.size() < kMost && std::ranges::count(hosts, host) == 0) hosts.push_back(host);
  }
}

/// Makes `last` tell of the tries before it too.
void add_earlier_tries(CheckResult earlier, CheckResult& last) {
  const CheckRecord& before = earlier.record;
  CheckRecord& record = last.record;
  std::vector<receipts::Attempt> tries =
      before.earlier_attempts.value_or(std::vector<receipts::Attempt>());
  std::chrono::milliseconds duration = before.duration;
  for (const receipts::Attempt& attempt : tries) duration -= attempt.duration;
  tries.push_back({before.status, before.reason.value(), before.exit_code, before.signal, duration,
                   before.log.value(), before.services});
  record.attempts = std::ssize(tries) + 1;
  record.earlier_attempts = std::move(tries);
  record.started_at = before.started_at;
  record.duration += before.duration;
  if (record.network && before.network) {
    add_hosts(before.network->allowed, record.network->allowed);
    add_hosts(before.network->denied, record.network->denied);
  }
  const auto older = earlier.other_logs.begin() + std::ssize(services_of(before));
  std::move(older, earlier.other_logs.end(), std::back_inserter(last.other_logs));
  last.other_logs.push_back(std::move(earlier.log));
  std::move(earlier.other_logs.begin(), older, std::back_inserter(last.other_logs));
}

}  // namespace

CheckResult run_with_retries(const matrix::Check& check, const Project& project,
                             const Isolation& isolation, Guard& guard, const Environment& env,
                             const CheckIo& io) {
  CheckResult result = run_check(check, project, isolation, guard, env, io);
  for (std::size_t tries = 1; tries <= check.retries && is_worth_another_try(check, result);
       ++tries) {
    io.console.print(receipts::join(
        {"verigate: try ", std::to_string(tries), " of ", std::to_string(check.retries + 1),
         " did not pass, so ", check.name, " runs again\n"},
        ""));
    Inspection traces = traces_of(result.earlier, guard.last());
    CheckResult next = run_check(check, project, isolation, guard, env, io);
    next.earlier = std::move(traces);
    if (next.facts.workspace != WorkspaceState::kNotInspected)
      judge(check, guard.last(), io.secrets, next);
    add_earlier_tries(std::move(result), next);
    result = std::move(next);
  }
  return result;
}

}  // namespace verigate::runner
