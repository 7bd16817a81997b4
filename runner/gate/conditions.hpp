#pragma once

#include <vector>

#include "receipts/key.hpp"
#include "runner/gate/stage.hpp"

namespace verigate::runner {

/// A digest of all that the gate can see of what decides a run: the files, the matrix, the policy,
/// the variables, the programs and the platform. `record` is the run before its first check. The
/// digest is keyed, so that nobody can guess at a variable's value by it.
Digest conditions_of(const RunContext& context, const Stage& stage,
                     const std::vector<const matrix::Check*>& checks, receipts::RunRecord record,
                     const receipts::Key& key);

}  // namespace verigate::runner
