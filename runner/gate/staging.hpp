#pragma once

#include "runner/gate/backend_choice.hpp"
#include "runner/gate/run.hpp"
#include "runner/store/keys.hpp"
#include "runner/workspace/uncommitted.hpp"

namespace verigate::runner {

/// Sets up isolation and the workspace mode, runs the checks, and takes it all down again.
void stage_and_run(const RunContext& context, const Survey& survey, const Uncommitted& uncommitted,
                   const LoadedKey& key, BackendChoice& choice, RunOutput& output);

}  // namespace verigate::runner
