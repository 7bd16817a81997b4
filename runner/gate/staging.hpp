#pragma once

#include "runner/gate/run.hpp"
#include "runner/workspace/uncommitted.hpp"

namespace verigate::runner {

/// Sets up isolation and the workspace mode, runs the checks, and takes it all down again.
void stage_and_run(const RunContext& context, const Survey& survey, const Uncommitted& uncommitted,
                   const std::optional<fs::path>& key_file, RunOutput& output);

}  // namespace verigate::runner
