#pragma once

#include <string_view>

#include "runner/base/failure.hpp"

namespace verigate::runner {

/// For output that is the whole point of a command, so that losing it is a failure.
ExitCode answer(std::string_view text, ExitCode code = ExitCode::kPassed);

}  // namespace verigate::runner
