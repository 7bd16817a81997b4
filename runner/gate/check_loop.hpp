#pragma once

#include "runner/gate/run.hpp"
#include "runner/isolation/isolation.hpp"

namespace verigate::runner {

/// Everything that is in place before the first check starts.
struct Loop {
  const RunContext& context;
  const Isolation& isolation;
  Guard& guard;
  std::optional<fs::path> rescued;
};

/// Runs the selected checks in order, each in a fresh sandbox and followed by a boundary. Whatever
/// it throws, `output` is true of what has happened.
void run_checks(const Loop& loop, RunOutput& output);

}  // namespace verigate::runner
