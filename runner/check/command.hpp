#pragma once

#include <string>

#include "runner/isolation/isolation.hpp"
#include "runner/project/project.hpp"
#include "sandbox/command.hpp"

namespace verigate::runner {

/// Its `pass-env`, expanded. A pattern passes no value that has the shape of a token.
std::set<std::string> names_to_pass(const matrix::Check& check, const Environment& host);

/// The variables that a check asks for, from the host's allowed ones and its own `env`.
Environment requested_environment(const matrix::Check& check, const Environment& host);

/// The process that a check stands for.
sandbox::Command command_for(const matrix::Check& check, const Project& project,
                             const Isolation& isolation, const Environment& variables);

/// The command and then, as commands to look at and not to run, each of its services.
std::vector<sandbox::Command> programs_of(const sandbox::Command& command);

/// The same for a check that has no sandbox yet, as if it ran in the real workspace.
std::vector<sandbox::Command> programs_of(const matrix::Check& check, const Workspace& real,
                                          const Environment& host);

/// All that the matrix has a check run, each with what messages call it.
std::vector<std::pair<std::string, const matrix::Command*>> commands_of(const matrix::Check& check);

/// "check 'unit'", or "set-up step 'npm'".
std::string title_of(const matrix::Check& check);

/// The command as a shell line. It may hold secrets.
std::string command_text(const matrix::Command& command);

}  // namespace verigate::runner
