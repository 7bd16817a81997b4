// Changes the user's files, all or none, so that SIGKILL at any moment loses nothing. Each function
// throws Failure.

#pragma once

#include <functional>

#include "runner/base/failure.hpp"
#include "runner/workspace/journal.hpp"

namespace verigate::runner {

using Warn = std::function<void(const std::string&)>;

/// For a file that is no longer as a Replacement expects.
Failure changed_meanwhile(const std::vector<std::string>& paths);

void apply_all(const Workspace& workspace, std::vector<Replacement> files, const Warn& warn);

/// Takes back the last apply_all(), and gives what it did to that end.
std::vector<Replacement> undo_last(const Workspace& workspace, const Warn& warn);

/// Finishes or takes back what a process that was killed had begun, if anything.
void settle_killed_fix(const Workspace& workspace, const Warn& warn);

}  // namespace verigate::runner
