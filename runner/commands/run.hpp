// The commands that run checks. Each gives its exit status, or throws Failure or
// matrix::MatrixError.

#pragma once

#include "runner/gate/gate.hpp"

namespace verigate::runner {

int status_of(const receipts::RunRecord& record);

/// A refusal removes the results of earlier runs.
std::pair<Project, RunResult> run_or_refuse(const Selection& selection, const RunOptions& options,
                                            const Environment& env, Console& console);

/// `verigate run`, with its report.
RunResult run_and_report(const Selection& selection, const RunOptions& options, bool json,
                         const Environment& env);
int run(const Selection& selection, const RunOptions& options, bool json, const Environment& env);

/// `verigate fix`.
int fix(const Selection& selection, RunOptions options, const Environment& env);
int undo_fix(const Selection& selection, const Environment& env);

/// Deals with what a `fix` that was killed has left in the selection's workspace.
void settle_fix(const Selection& selection, const Environment& env,
                const std::function<void(const std::string&)>& warn);

}  // namespace verigate::runner
