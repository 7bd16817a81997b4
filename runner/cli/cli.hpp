#pragma once

#include "runner/commands/commands.hpp"
#include "runner/commands/run.hpp"

// Each function returns the exit status, or throws Failure or matrix::MatrixError.
namespace verigate::runner {

/// Parses a command line, less the program's name, and carries it out.
int carry_out(std::vector<std::string> words, const Environment& env);

/// `verigate plan`.
int plan(const Selection& selection, const RunOptions& options, bool json, const Environment& env);

/// `verigate setup`, with its report.
int setup(const Selection& selection, RunOptions options, const Environment& env);

/// An answer is the whole point of its command, so losing it is a failure.
int print(const Answer& answer);

}  // namespace verigate::runner
