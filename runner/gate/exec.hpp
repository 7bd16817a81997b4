#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/gate/run.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

struct ExecRequest {
  std::optional<std::string> as;  ///< The check whose settings apply; else the matrix's defaults.
  std::vector<std::string> argv;
};

/// Runs one command as a check would run, and returns its status as a shell would. It verifies
/// nothing and writes no results.
int exec_command(const ExecRequest& request, Selection selection, const RunOptions& options,
                 const Environment& env);

}  // namespace verigate::runner
