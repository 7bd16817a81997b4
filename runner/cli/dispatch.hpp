#pragma once

#include "runner/cli/arguments.hpp"

namespace verigate::runner {

/// Carries out a command line and returns the exit status. Throws Failure or matrix::MatrixError.
int carry_out(const Invocation& call, const Environment& env);

}  // namespace verigate::runner
