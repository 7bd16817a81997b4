#pragma once

#include <set>
#include <string>
#include <vector>

#include "runner/output/console.hpp"
#include "runner/workspace/guard.hpp"

namespace verigate::runner {

/// If an isolated or clean run has changed nothing, copies what it left at or below `outputs`
/// (paths from the matrix's folder) into the real tree, of which `real` is the latest look. Covered
/// files, git's folders and hooks, `left_out` and symlinks that could lead out of the workspace
/// stay behind, and nothing is deleted.
void copy_outputs_back(const Workspace& workspace, const Baseline& real, const Guard& guard,
                       const std::vector<std::string>& outputs, std::set<std::string> left_out,
                       Console& console);

}  // namespace verigate::runner
