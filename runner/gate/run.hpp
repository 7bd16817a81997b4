#pragma once

#include <optional>
#include <vector>

#include "receipts/record.hpp"
#include "runner/gate/backend_choice.hpp"
#include "runner/gate/change_report.hpp"
#include "runner/project.hpp"

namespace verigate::runner {

struct RunOptions {
  bool fail_fast = false;
  bool allow_dirty = false;
  bool verbose = false;
  matrix::Backend sandbox = matrix::Backend::kAuto;
  std::optional<fs::path> key_file;
};

/// What stays the same throughout a run.
struct RunContext {
  const Project& project;
  const RunOptions& options;
  const Environment& env;
  const SecretFinder& secrets;
  Console& console;

  [[nodiscard]] Progress progress() const {
    return [this](const std::string& status) { console.show_progress(status); };
  }
};

/// What a run has produced so far.
struct RunOutput {
  receipts::RunRecord record;
  receipts::Logs logs;
  ChangeReport change;
  std::optional<Failure> failure;  ///< What stopped it, if that was no check's doing.
};

}  // namespace verigate::runner
