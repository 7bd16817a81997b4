#pragma once

#include <optional>
#include <vector>

#include "receipts/record.hpp"
#include "receipts/test_case.hpp"
#include "runner/check/diagnostics.hpp"
#include "runner/isolation/backend_choice.hpp"
#include "runner/project/project.hpp"
#include "runner/store/reports.hpp"
#include "runner/workspace/change_report.hpp"

namespace verigate::runner {

struct RunOptions {
  bool fail_fast = false;
  bool allow_dirty = false;
  bool verbose = false;
  bool yes = false;
  bool reuse = false;
  bool dotenv = false;
  std::string sandbox{kAutoSandbox};
  std::optional<fs::path> key_file;
};

/// What stays the same throughout a run.
struct RunContext {
  const Project& project;
  const RunOptions& options;
  const Environment& env;
  const SecretFinder& secrets;
  Console& console;
};

/// What a run has produced so far.
struct RunOutput {
  receipts::RunRecord record;
  receipts::Logs logs;
  WrittenLogs written_logs;
  receipts::Tests tests;
  std::map<std::string, std::vector<Diagnostic>> diagnostics;  ///< By check; only for GitHub.
  ChangeReport change;
  std::optional<Reports> reused;
  std::optional<Failure> failure;  ///< What stopped it, if that was no check's doing.
};

}  // namespace verigate::runner
