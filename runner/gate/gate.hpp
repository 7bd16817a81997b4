#pragma once

#include "runner/gate/run.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

/// A whole run, from the lock to the written receipt. A refusal throws Failure and writes nothing;
/// once a check has started, there is always a record.
RunResult run_gate(const Project& project, const RunOptions& options, const Environment& env,
                   Console& console);

}  // namespace verigate::runner
