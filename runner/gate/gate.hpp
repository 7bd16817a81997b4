#pragma once

#include "runner/gate/run.hpp"

namespace verigate::runner {

/// A whole run, from the lock to the written receipt and the closing summary. A refusal throws
/// Failure and writes nothing; once a check has started, there is always a record.
receipts::RunRecord run_gate(const Project& project, const RunOptions& options,
                             const Environment& env, Console& console);

}  // namespace verigate::runner
