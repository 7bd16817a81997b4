#pragma once

#include "runner/fingerprint/uncommitted.hpp"
#include "runner/gate/run.hpp"
#include "runner/isolation/backend_choice.hpp"
#include "runner/store/keys.hpp"

namespace verigate::runner {

/// Sets up isolation and the workspace mode, runs the checks, and takes it all down again.
void stage_and_run(const RunContext& context, const Baseline& baseline,
                   const Uncommitted& uncommitted, const LoadedKey& key, BackendChoice& choice,
                   RunOutput& output);

}  // namespace verigate::runner
