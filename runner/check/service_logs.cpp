#include "runner/check/service_logs.hpp"

#include <algorithm>

#include "matrix/canonical.hpp"
#include "receipts/summary.hpp"
#include "receipts/text.hpp"
#include "runner/check/command.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/store/ledger.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

using Fate = sandbox::ServiceOutcome::Fate;

static_assert(static_cast<int>(Fate::kEndedEarly) == static_cast<int>(receipts::Fate::kEndedEarly));

receipts::ServiceRecord record_of(const matrix::Service& service,
                                  const sandbox::ServiceOutcome& outcome) {
  return {.name = service.name,
          .status = static_cast<receipts::Fate>(outcome.fate),
          .exit_code = outcome.exit_code,
          .signal = outcome.signal,
          .command = receipts::sha256(matrix::canonical_form(service.command))};
}

/// `text` is redacted already, so cutting it leaves no part of a secret.
void quote_end(const std::string& text, std::size_t most, std::vector<std::string>& lines) {
  constexpr std::size_t kWidth = 300;
  const std::vector<std::string> all = os::split(text, '\n');
  for (const std::string& line : std::span(all).last(std::min(all.size(), most)))
    lines.emplace_back("  | ").append(line.substr(0, receipts::character_start(line, kWidth)));
}

std::string advice_for(const matrix::Service& service, const sandbox::ServiceOutcome& outcome) {
  if (outcome.fate == Fate::kPortTaken && outcome.detail.empty())
    return ": its 'ready' command succeeded before the service was started, so the host's own "
           "server may be answering. Stop that, use another port, or give the check 'network: "
           "blocked'.";
  if (outcome.fate == Fate::kPortTaken)
    return ": another program listens on port " + outcome.detail +
           ". Stop that program, or give the service another port.";
  if (outcome.fate == Fate::kNeverReady)
    return receipts::join(
        {": ",
         service.ready_port ? "it did not listen on port " + std::to_string(*service.ready_port)
                            : "its 'ready' command did not succeed",
         " within ", receipts::format_duration(service.ready_timeout),
         ". Correct 'ready', or raise 'ready-timeout'."},
        "");
  return outcome.exit_code == 0
             ? ". A service must run, in the foreground, until the check has ended."
             : ".";
}

}  // namespace

ServiceLogs::ServiceLogs(const matrix::Check& check, const SecretFinder& secrets,
                         const fs::path& folder)
    : check_(check), secrets_(secrets) {
  while (logs_.size() < check.services.size())
    logs_.emplace_back(secrets, check.limits.output, [](std::string_view) {}, folder);
}

std::vector<std::string> ServiceLogs::explain(const sandbox::Outcome& outcome) const {
  constexpr std::size_t kLogLines = 10;
  constexpr std::size_t kAnswerLines = 3;
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const sandbox::ServiceOutcome& ending = outcome.services[i];
    if (ending.fate < Fate::kKilled) continue;
    const matrix::Service& service = check_.services[i];
    lines.push_back(fate_of(record_of(service, ending)) + advice_for(service, ending));
    if (ending.fate == Fate::kNeverReady && !ending.detail.empty()) {
      lines.emplace_back("the last answer to 'ready':");
      quote_end(redacted(secrets_, receipts::printable(ending.detail)), kAnswerLines, lines);
    }
    const std::string log = logs_[i].excerpt();
    if (log.empty() && ending.fate == Fate::kPortTaken) continue;
    lines.emplace_back(log.empty() ? "its log is empty." : "the end of its log:");
    quote_end(log, kLogLines, lines);
  }
  return lines;
}

std::string ServiceLogs::places() const {
  std::vector<std::string> paths;
  paths.reserve(logs_.size());
  for (const matrix::Service& service : check_.services)
    paths.push_back(log_path(receipts::service_label(check_.name, service.name)));
  return receipts::join(paths, ", ");
}

std::optional<Hint> ServiceLogs::hint(const FailedCommand& failed,
                                      const Workspace& workspace) const {
  if (failed.outcome.kind != sandbox::Outcome::Kind::kServiceFailed) return hint_for(failed);
  const auto& services = failed.outcome.services;
  const auto found = std::ranges::find_if(services, &sandbox::ServiceOutcome::failed);
  if (found == services.end() || found->fate == Fate::kPortTaken) return std::nullopt;
  const auto number = static_cast<std::size_t>(found - services.begin());
  const sandbox::Command command = programs_of(failed.command).at(number + 1);
  const std::string output =
      logs_[number].excerpt() + "\n" + redacted(secrets_, receipts::printable(found->detail));
  return hint_for({{failed.backend, failed.policy, failed.read_only},
                   with_own_paths(output, workspace),
                   failed.outcome,
                   command,
                   failed.host,
                   failed.workspace,
                   failed.original});
}

std::vector<LogText::Finished> ServiceLogs::finish(const sandbox::Outcome& outcome,
                                                   receipts::CheckRecord& record) {
  std::vector<LogText::Finished> texts;
  std::vector<receipts::ServiceRecord> records;
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    receipts::ServiceRecord& service =
        records.emplace_back(record_of(check_.services[i], outcome.services[i]));
    service.log = texts.emplace_back(logs_[i].finish()).digest;
    service.output_bytes = logs_[i].bytes_seen();
    service.output_truncated = logs_[i].truncated();
  }
  if (!records.empty()) record.services = std::move(records);
  return texts;
}

}  // namespace verigate::runner
