#pragma once

#include "runner/gate/run.hpp"
#include "runner/store/keys.hpp"

namespace verigate::runner {

/// The failures, the change, the table and the verdict.
void print_summary(const RunContext& context, const RunOutput& output, const LoadedKey& key);

}  // namespace verigate::runner
