#pragma once

#include <optional>
#include <vector>

#include "receipts/test_case.hpp"
#include "runner/check/diagnostics.hpp"
#include "runner/check/verdict.hpp"
#include "runner/clean/venue.hpp"
#include "runner/isolation/backend_choice.hpp"
#include "runner/reuse/plan.hpp"
#include "runner/store/results.hpp"
#include "runner/workspace/change_report.hpp"

namespace verigate::runner {

struct RunOptions {
  bool fail_fast = false;
  bool allow_dirty = false;
  bool verbose = false;
  bool yes = false;
  bool reuse = false;
  bool dotenv = false;
  bool quiet = false;
  bool is_trial = false;  ///< It has a record, and writes and signs nothing.
  bool setup = false;     ///< Run the steps that are due.
  bool force = false;     ///< And those that are not.
  SourceChoice source;
  std::string sandbox{kAutoSandbox};  ///< A backend's name.
  std::optional<fs::path> key_file;
};

struct RunResult {
  receipts::RunRecord record;
  Reports reports;
  bool reused = false;  ///< The record and the reports are an earlier run's.
  receipts::Tests tests;
  std::map<std::string, CheckFacts> facts;  ///< By check, as is the next.
  std::map<std::string, std::vector<Diagnostic>> diagnostics;
  ChangeReport change;
  std::optional<Failure> failure;       ///< What stopped it, if that was no check's doing.
  bool machine_key = false;             ///< Only this machine can verify the receipt.
  std::vector<std::string> recoveries;  ///< How to get back uncommitted work that a check changed.
};

/// A whole run, from the lock to the written receipt. A refusal throws Failure and writes nothing;
/// once a check has started, there is always a record.
RunResult run_gate(Venue& venue, const RunOptions& options, const Environment& env,
                   Console& console);

/// `verigate setup`: the steps alone, and nothing is written. The record has no checks.
RunResult run_setup_alone(Venue& venue, RunOptions options, const Environment& env,
                          Console& console);

/// `verigate plan`: what `run --reuse` would do with each selected check.
std::vector<Intent> plan_run(Venue& venue, RunOptions options, const Environment& env,
                             Console& console);

/// For a run that ended with no results: removes an earlier run's, which CI would upload as this
/// one's. It leaves a folder that a run is using, or that holds tracked files.
void withdraw_earlier_results(const Selection& selection, const Environment& env);

struct ExecRequest {
  std::optional<std::string> as;  ///< The check or step whose settings apply; else the defaults.
  std::vector<std::string> argv;
};

/// Runs one command as a check would run, and returns its status as a shell would. It verifies
/// nothing and writes no results.
int exec_command(const ExecRequest& request, Selection selection, const RunOptions& options,
                 const Environment& env);

/// Throws Failure for a command that the rules forbid, or that could never work under that backend.
void screen_matrix(const matrix::Matrix& matrix, std::string_view backend);

}  // namespace verigate::runner
