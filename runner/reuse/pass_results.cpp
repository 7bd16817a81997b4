#include "runner/reuse/pass_results.hpp"

#include <algorithm>

#include "receipts/junit.hpp"
#include "runner/check/kept_cases.hpp"

namespace verigate::runner {
namespace {

/// Empty if it is too long to store.
std::optional<std::string> whole_text(const LogText::Finished& log) {
  if (!log.written) return log.text;
  if (Stamp::at(log.written.get(), "").size > kMaxPassBytes) return std::nullopt;
  std::string text;
  stream_file(log.written.get(), [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

void add_evidence(const CheckResult& result, Pass& pass) {
  pass.run.checks = {result.record};
  pass.tests = result.tests;
  std::size_t bytes = 0;
  const auto add = [&](const LogText::Finished& log) {
    auto text = bytes > kMaxPassBytes ? std::nullopt : whole_text(log);
    if (!text) pass.doubt = kTooLargeToStore;
    bytes += pass.logs.emplace_back(std::move(text).value_or("")).size();
  };
  add(result.log);
  std::ranges::for_each(result.other_logs, add);
}

CheckResult result_of(Pass pass, const Digest& fingerprint, std::size_t room,
                      const SecretFinder& secrets) {
  CheckResult result = {.record = std::move(pass.run.checks.at(0)),
                        .log = {std::move(pass.logs.at(0))},
                        .tests = std::move(pass.tests)};
  receipts::CheckRecord& record = result.record;
  record.carried = {pass.run.fingerprint, pass.run.started_at};
  record.fingerprint_before = record.fingerprint_after = fingerprint;
  for (std::string& log : std::span(pass.logs).subspan(1))
    result.other_logs.push_back({std::move(log)});
  // Since then, more checks may have come to share junit.xml.
  std::size_t size = 0;
  for (const receipts::TestCase& item : result.tests)
    size += size_in_report(item) + receipts::size_in_report(item.output);
  if (size <= room) return result;
  KeptCases kept(secrets, room);
  for (receipts::TestCase& item : result.tests) kept.add(std::move(item));
  result.tests = kept.finish();
  return result;
}

}  // namespace verigate::runner
