#pragma once

#include "receipts/record.hpp"
#include "runner/gate/run.hpp"

namespace verigate::runner {

/// Refuses a command that the rules forbid, or that could never work. Throws Failure.
void screen_command(const matrix::Check& check, const matrix::Matrix& matrix,
                    std::string_view backend);

/// Likewise for every check, and for `shell` and `runners`.
void screen_matrix(const matrix::Matrix& matrix, std::string_view backend);

/// Gets and records the approvals that the selected checks need, asking at a terminal. Throws
/// Failure.
void get_approvals(const RunContext& context, receipts::RunRecord& record);

}  // namespace verigate::runner
