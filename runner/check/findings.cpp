#include "runner/check/findings.hpp"

#include <algorithm>

#include "runner/check/record.hpp"
#include "runner/check/tally.hpp"

namespace verigate::runner {

using receipts::CheckRecord;
using receipts::Reason;
using receipts::Status;

void explain_if_failed(const Scene& scene, CheckRecord& record, CheckLog& log) {
  if (record.reason != Reason::kCheckFailed && record.reason != Reason::kTimedOut &&
      record.reason != Reason::kCommandNotStarted)
    return;
  const auto explanation = explain_failure(scene);
  if (!explanation) return;
  log.add_note(explanation->text);
  record.denial = explanation->kind;
  if (!explanation->out_of_files || record.reason != Reason::kCheckFailed) return;
  record.reason = Reason::kLimitExceeded;
  record.limit = "open-files";
}

void notice_created_paths(const std::set<fs::path>& before, const std::set<fs::path>& after,
                          CheckRecord& record, CheckLog& log) {
  const auto created =
      std::ranges::find_if(after, [&](const fs::path& path) { return !before.contains(path); });
  if (created == after.end()) return;
  log.add_note("the check created " + named(for_display(*created)) +
               ", which 'deny-write' names. Remove it.");
  record.denial = receipts::Denial::kFileWrite;
  if (record.status == Status::kPassed) record_failure(record, Reason::kProtectedPathCreated);
}

void judge_tests(const matrix::Check& check, const Imported& imported, const std::string& printed,
                 CheckRecord& record, CheckLog& log) {
  const Tally tally = imported.counts.total > 0 ? Tally::kSomeTests : tally_of(printed);
  const bool has_report = imported.missing.size() < check.junit.size();
  if (has_report) record.tests = imported.counts;
  constexpr std::size_t kNamed = 10;
  for (const auto* problems : {&imported.missing, &imported.unusable}) {
    for (const std::string& problem :
         std::span(*problems).first(std::min(problems->size(), kNamed)))
      log.add_note(problem);
  }
  if (const auto left_out = imported.counts.total - std::ssize(imported.cases); left_out > 0) {
    log.add_note("junit.xml has no room for " + std::to_string(left_out) + " of the tests");
  }
  if (record.status != Status::kPassed) return;
  const bool none_ran = tally == Tally::kNoTests || (has_report && tally == Tally::kUnknown);
  if (imported.counts.failed > 0) return record_failure(record, Reason::kTestsFailed);
  if (!imported.unusable.empty()) return record_failure(record, Reason::kReportUnusable);
  if (check.allow_zero_tests) return;
  if (none_ran) return record_failure(record, Reason::kNoTestsCollected);
  if (!imported.missing.empty()) record_failure(record, Reason::kReportUnusable);
}

}  // namespace verigate::runner
