#pragma once

#include <optional>
#include <string>

#include "runner/fingerprint/uncommitted.hpp"

namespace verigate::runner {

/// The id of the tree that `git add -A` would make of the workspace. Empty if that cannot be told,
/// or if the tree has files or modes that the checks would not see.
std::optional<std::string> tree_when_committed(const Baseline& baseline,
                                               const Uncommitted& uncommitted);

}  // namespace verigate::runner
