// Applies the command rules. Each function refuses by throwing Failure.

#pragma once

#include "runner/gate/run.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

/// Refuses a command that the rules forbid, or that could never work under that backend.
void screen_command(const matrix::Check& check, const matrix::Matrix& matrix,
                    std::string_view backend);

/// Likewise for every check, and for `shell` and `runners`.
void screen_matrix(const matrix::Matrix& matrix, std::string_view backend);

/// Who approved each rule that the check needs approval by. It asks if there is a terminal.
std::map<std::string, std::string> get_approvals(const matrix::Check& check, const Project& project,
                                                 const RunOptions& options,
                                                 const SecretFinder& secrets, Console& console);

}  // namespace verigate::runner
