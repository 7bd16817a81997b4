#pragma once

#include "runner/gate/gate.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

/// Shows a finished run: its failures, its change, the table and the verdict. On GitHub it also
/// gives annotations, the job summary and the step's outputs.
void report_run(const RunResult& run, const Project& project, const Environment& env,
                Console& console);

}  // namespace verigate::runner
