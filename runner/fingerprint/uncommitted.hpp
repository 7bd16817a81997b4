#pragma once

#include <map>
#include <string>

#include "runner/fingerprint/baseline.hpp"

namespace verigate::runner {

/// Path to how it differs from HEAD, such as "modified" or "untracked".
using Uncommitted = std::map<std::string, std::string>;

/// What `git status` should list, submodules included. It compares content, so neither timestamps
/// nor index flags can hide an edit. The baseline must have SHA-1 ids. Empty outside a repository.
Uncommitted find_uncommitted(const Baseline& baseline);

/// The id of the tree that `git add -A` would make of the workspace. Empty if that cannot be told,
/// or if the tree has files or modes that the checks would not see.
std::optional<std::string> tree_when_committed(const Baseline& baseline,
                                               const Uncommitted& uncommitted);

}  // namespace verigate::runner
