#pragma once

#include "runner/clean/patterns.hpp"
#include "runner/reuse/step_notes.hpp"

namespace verigate::runner {

/// Stands for the files in the outputs of a pass in the worktree at `root`, less tools' caches and
/// what `patterns` exclude. Empty if one is older than the pass, since a fresh clone may lack it.
std::optional<Digest> stamp_outputs(const fs::path& root, const StepNote& pass,
                                    const Patterns& patterns);

}  // namespace verigate::runner
