#pragma once

#include "runner/gate/confinement.hpp"
#include "runner/gate/run.hpp"

namespace verigate::runner {

/// Everything that is in place before the first check starts.
struct Stage {
  const Survey& survey;
  const Confinement& confinement;
  const sandbox::Backend& backend;
  bool confined = true;
  Guard& guard;
  std::optional<fs::path> rescued;
};

/// Runs the selected checks in order, each in a fresh sandbox and followed by a boundary. Whatever
/// it throws, `output` is true of what has happened.
void run_checks(const RunContext& context, const Stage& stage, RunOutput& output);

}  // namespace verigate::runner
