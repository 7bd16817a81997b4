#pragma once

#include <optional>
#include <vector>

#include "receipts/test_case.hpp"
#include "runner/check/diagnostics.hpp"
#include "runner/check/verdict.hpp"
#include "runner/isolation/isolation.hpp"
#include "runner/output/log_text.hpp"
#include "runner/redaction/secret_finder.hpp"

namespace verigate::runner {

/// Where a check's output is shown, and what is taken out of it first.
struct CheckIo {
  Console& console;
  const SecretFinder& secrets;
  bool verbose = false;
};

struct CheckResult {
  receipts::CheckRecord record;
  CheckFacts facts;
  LogText::Finished log;                      ///< Only if the record has its digest.
  std::vector<LogText::Finished> other_logs;  ///< The rest of the record's logs_of().
  std::vector<receipts::TestCase> tests;
  std::vector<Diagnostic> diagnostics;  ///< Only on GitHub.
  std::optional<Failure> failure;       ///< A fault of the gate or the host, which ends the run.
  Inspection earlier;  ///< The harmless traces that earlier tries left in the workspace.
};

/// Runs one check in a fresh sandbox, inspects the workspace and judges it. A fault is returned
/// and not thrown, so that the log survives it.
CheckResult run_check(const matrix::Check& check, const Project& project,
                      const Isolation& isolation, Guard& guard, const Environment& env,
                      const CheckIo& io);

/// As run_check, again and again while it fails and has `retries` left. It is in retries.cpp.
CheckResult run_with_retries(const matrix::Check& check, const Project& project,
                             const Isolation& isolation, Guard& guard, const Environment& env,
                             const CheckIo& io);

/// One check's share of junit.xml. GitLab refuses a report over 30 MB.
std::size_t room_for_tests(const matrix::Matrix& matrix);

// record.cpp writes facts into a record, redacted and bounded.

/// A check that has not run, for that reason.
receipts::CheckRecord skipped_record(const matrix::Check& check, receipts::Reason reason);

std::vector<std::string> paths_for_receipt(const std::vector<std::string>& paths,
                                           const SecretFinder& secrets);

void record_outcome(receipts::CheckRecord& record, const sandbox::Outcome& outcome,
                    const std::vector<matrix::Server>& servers, matrix::NetworkMode network,
                    const SecretFinder& secrets);
/// Copies the verdict on the facts so far.
void record_verdict(const matrix::Check& check, CheckResult& result);
/// What two tries together touched, cached and had git move.
Inspection traces_of(Inspection earlier, const Inspection& later);
/// Judges a check that has run by this look at the workspace, in place of any earlier one.
void judge(const matrix::Check& check, const Inspection& inspection, const SecretFinder& secrets,
           CheckResult& result);

}  // namespace verigate::runner
