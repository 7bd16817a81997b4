// What goes into a run, and what comes out.

#pragma once

#include <optional>
#include <vector>

#include "receipts/test_case.hpp"
#include "runner/check/diagnostics.hpp"
#include "runner/isolation/backend_choice.hpp"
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
  std::string sandbox{kAutoSandbox};  ///< A backend's name.
  std::optional<fs::path> key_file;
};

struct RunResult {
  receipts::RunRecord record;
  Reports reports;
  bool reused = false;  ///< The record and the reports are an earlier run's.
  receipts::Tests tests;
  std::map<std::string, std::vector<Diagnostic>> diagnostics;  ///< By check.
  ChangeReport change;
  std::optional<Failure> failure;       ///< What stopped it, if that was no check's doing.
  bool machine_key = false;             ///< Only this machine can verify the receipt.
  std::vector<std::string> recoveries;  ///< How to get back uncommitted work that a check changed.
};

}  // namespace verigate::runner
