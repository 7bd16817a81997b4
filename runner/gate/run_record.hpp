// Builds a run's record, from before its first check to its signature.

#pragma once

#include "receipts/key.hpp"
#include "runner/check/run_check.hpp"
#include "runner/fingerprint/uncommitted.hpp"
#include "runner/gate/run.hpp"

namespace verigate::runner {

receipts::RunRecord initial_record(const Project& project);

void record_baseline(receipts::RunRecord& record, const Baseline& baseline,
                     const Uncommitted& uncommitted);

void record_checks(RunResult& run, std::vector<CheckResult> checks);

/// Notes what ended the run early. False for a refusal, which gets no receipt: no check has
/// started, and the workspace has not changed.
bool record_stop(RunResult& run, const std::exception& error);

/// Concludes the record, and makes the JUnit report and the signed receipt.
void seal(RunResult& run, std::chrono::nanoseconds elapsed, const receipts::Key& key);

}  // namespace verigate::runner
