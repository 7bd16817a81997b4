// The commands that read receipts and fingerprints.

#pragma once

#include "runner/cli/arguments.hpp"

namespace verigate::runner {

ExitCode verify(const Invocation& call, const Environment& env);
ExitCode show(const Invocation& call, const Environment& env);
ExitCode attach(const Invocation& call, const Environment& env);
ExitCode fingerprint(const Invocation& call, const Environment& env);

}  // namespace verigate::runner
