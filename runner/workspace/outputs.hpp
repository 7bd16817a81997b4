#pragma once

#include <set>
#include <string>
#include <vector>

#include "runner/fingerprint/baseline.hpp"

namespace verigate::runner {

/// Copies what an isolated run left at or below `outputs` (paths from the matrix's folder) into the
/// real tree. Covered files, anything named `.git`, `left_out` and symlinks that could lead out of
/// the workspace stay behind, and nothing is deleted. Returns warnings.
std::vector<std::string> copy_outputs_back(const Workspace& workspace, const Baseline& baseline,
                                           const Tree& view,
                                           const std::vector<std::string>& outputs,
                                           const std::set<std::string>& left_out);

}  // namespace verigate::runner
