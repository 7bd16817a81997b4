#pragma once

#include "runner/report/advice.hpp"
#include "runner/store/job_outputs.hpp"

namespace verigate::runner {

/// Shows a finished run: its failures, its change, the table and the verdict. It tells GitHub too.
/// If it `is_quiet`, the table has only the failures.
void report_run(const RunResult& run, const Project& project, const Advice& advice, bool is_quiet,
                const Environment& env, Console& console);

/// The failures and their rows alone, for a run that leaves no results.
void report_failures(const RunResult& run, Console& console);

/// Likewise for the set-up steps alone.
void report_setup(const RunResult& run, Console& console);

/// For a patch of the workspace at `root`.
std::string command_to_apply(const fs::path& patch, const fs::path& root);

// What the gate tells GitHub Actions. Each does nothing elsewhere, and none can fail a run.

void set_github_outputs(const Environment& env, const JobOutputs& outputs);

/// Annotations, the job summary and the step's outputs.
void tell_github(const RunResult& run, const Project& project, const Advice& advice,
                 const Environment& env, Console& console);

/// The text, under a heading.
void add_to_github_summary(const Environment& env, const std::string& title,
                           const std::string& text);

/// For an end with no run to report. Adds to the summary, and returns an annotation to print.
std::string tell_github_of_error(const Environment& env, const std::string& title,
                                 const std::string& text);

}  // namespace verigate::runner
