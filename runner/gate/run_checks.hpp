#pragma once

#include "runner/check/run_check.hpp"

namespace verigate::runner {

/// Runs the selected checks in order, until one ends the run, and then has the guard finish. Gives
/// a result for each check whose turn came.
std::vector<CheckResult> run_checks(const Project& project, const Isolation& isolation,
                                    Guard& guard, const Environment& env, const CheckIo& io,
                                    bool fail_fast);

}  // namespace verigate::runner
