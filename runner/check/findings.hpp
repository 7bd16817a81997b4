// What a check's output and reports add to its exit status. Each notes its finding in the log.

#pragma once

#include "runner/check/failure_hints.hpp"
#include "runner/check/test_reports.hpp"
#include "runner/output/check_log.hpp"

namespace verigate::runner {

void explain_if_failed(const Scene& scene, receipts::CheckRecord& record, CheckLog& log);

/// No mount can cover a path that is not there yet, so `deny-write` compares its matches.
void notice_created_paths(const std::set<fs::path>& before, const std::set<fs::path>& after,
                          receipts::CheckRecord& record, CheckLog& log);

/// Exit 0 is no pass if tests failed, none ran, or a report that would tell cannot be read.
void judge_tests(const matrix::Check& check, const Imported& imported, const std::string& printed,
                 receipts::CheckRecord& record, CheckLog& log);

}  // namespace verigate::runner
