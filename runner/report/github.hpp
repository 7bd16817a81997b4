// What the gate tells GitHub Actions. Each does nothing elsewhere, and none can fail a run.

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runner/gate/gate.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

void set_github_outputs(const Environment& env,
                        const std::vector<std::pair<std::string, std::string>>& outputs);

/// Annotations, the job summary and the step's outputs.
void tell_github(const RunResult& run, const Project& project, const Environment& env,
                 Console& console);

/// For an end with no run to report. Adds to the summary, and returns an annotation to print.
std::string tell_github_of_error(const Environment& env, const std::string& title,
                                 const std::string& text);

}  // namespace verigate::runner
