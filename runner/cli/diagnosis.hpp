// The commands that look at the host.

#pragma once

#include "runner/cli/arguments.hpp"

namespace verigate::runner {

ExitCode probe(const Invocation& call, const Environment& env);
ExitCode doctor(const Invocation& call, const Environment& env);

}  // namespace verigate::runner
