// What a check that failed has to say, for a person and for a coding agent.

#pragma once

#include "runner/report/advice.hpp"

namespace verigate::runner {

/// For each, its last lines, its failed tests and, if there is `advice`, how to rerun it.
std::string describe_failures(const RunResult& run, const Advice* advice, receipts::Style style);

/// The same for those that fail the run, with the verdict, in no more than `most` bytes.
std::string brief_on_failures(const RunResult& run, const Advice& advice, std::size_t most);

}  // namespace verigate::runner
