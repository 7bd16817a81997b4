#include "runner/commands/run.hpp"

#include <unistd.h>

#include "receipts/record_json.hpp"
#include "runner/base/signals.hpp"
#include "runner/report/report.hpp"

namespace verigate::runner {
namespace {

using receipts::Reason;

ExitCode exit_code_of(const receipts::RunRecord& record) {
  if (record.reason == Reason::kInterrupted) return ExitCode::kSignalled;
  if (record.reason == Reason::kWorkspaceChanged) return ExitCode::kWorkspaceChanged;
  if (record.reason == Reason::kIsolationUnavailable) return ExitCode::kNoIsolation;
  if (record.reason == Reason::kGateFailed) return ExitCode::kGateFailed;
  return record.result == receipts::Result::kPassed ? ExitCode::kPassed : ExitCode::kFailed;
}

}  // namespace

int status_of(const receipts::RunRecord& record) {
  const ExitCode code = exit_code_of(record);
  return static_cast<int>(code) + (code == ExitCode::kSignalled ? stop_signal() : 0);
}

std::pair<Project, RunResult> run_or_refuse(const Selection& selection, const RunOptions& options,
                                            const Environment& env, Console& console) {
  try {
    Venue venue =
        open_venue(selection, options.source, &matrix::Matrix::clean, env, console.progress());
    if (venue.is_bare() && !selection.out)
      throw Failure(ExitCode::kRefused, "a bare repository has no place for the results",
                    "Name a folder with --out.");
    RunResult result = run_gate(venue, options, env, console);
    return {std::move(venue.project), std::move(result)};
  } catch (const std::exception&) {
    withdraw_earlier_results(selection, env);
    throw;
  }
}

RunResult run_and_report(const Selection& selection, const RunOptions& options, bool json,
                         const Environment& env) {
  Console console(json ? STDERR_FILENO : STDOUT_FILENO, env);
  console.set_quiet(options.quiet);
  auto [project, result] = run_or_refuse(selection, options, env, console);
  console.set_quiet(false);
  report_run(result, project, Advice(selection, options, project, env), options.quiet, env,
             console);
  console.flush();
  // On a console of its own, so that it is not lost with progress that nobody reads.
  if (json) Console(STDOUT_FILENO, env).print(to_json(result.record).dump());
  return std::move(result);
}

int run(const Selection& selection, const RunOptions& options, bool json, const Environment& env) {
  return status_of(run_and_report(selection, options, json, env).record);
}

}  // namespace verigate::runner
