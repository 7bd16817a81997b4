// Turns a check's `readable`, `writable`, `deny-write` and `deny-read` into paths on this host.

#pragma once

#include <set>
#include <vector>

#include "matrix/matrix.hpp"
#include "runner/fingerprint/baseline.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

struct PathPattern {
  fs::path base;  ///< Taken literally.
  std::string rest;
};

struct CheckPaths {
  // Resolved before any check runs, so that none can redirect what a later one is given.
  std::vector<os::Resolved> readable;
  std::vector<os::Resolved> writable;
  // Expanded before each check, since an earlier one may have made more matches.
  std::vector<PathPattern> deny_write;
  std::vector<PathPattern> deny_read;
};

/// Where a path from the matrix leads. In a clean run the workspace's own path means the checkout,
/// and `..` still leads to what is beside the real workspace.
fs::path from_matrix_folder(const std::string& text, const Workspace& workspace);

/// Throws matrix::MatrixError.
CheckPaths resolve_paths(const matrix::Paths& paths, const Workspace& workspace,
                         const Environment& env);

/// The paths that exist and match, with their symlinks unresolved.
std::set<fs::path> expand(const PathPattern& pattern);

}  // namespace verigate::runner
