#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/base/files.hpp"
#include "runner/base/relocation.hpp"
#include "runner/output/console.hpp"
#include "runner/workspace/guard.hpp"

namespace verigate::runner {

/// How the outputs of a clean run differ from a build in the real tree.
struct FromCheckout {
  FileTime began{};  ///< What the user has written since then stays.
  /// No output gets a later time, so that none seems newer than a file that it was not built from.
  FileTime latest{};
  Relocation to_real;
};

/// If an isolated or clean run has changed nothing, copies what it left at or below `outputs`
/// (paths from the matrix's folder) into the real tree, of which `real` is the latest look. Covered
/// files, git's folders and hooks, `left_out` and symlinks that could lead out of the workspace
/// stay behind, and nothing is deleted.
void copy_outputs_back(const Workspace& workspace, const Baseline& real, const Guard& guard,
                       const std::vector<std::string>& outputs, std::set<std::string> left_out,
                       const std::optional<FromCheckout>& clean, Console& console);

}  // namespace verigate::runner
