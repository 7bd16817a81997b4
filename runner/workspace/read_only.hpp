#pragma once

#include <vector>

#include "runner/fingerprint/snapshot.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// Rules that make every covered file unwritable. Ignored folders stay writable, and so do `cwd`
/// and the folders above it, where tools create their caches and build folders.
std::vector<sandbox::PathRule> read_only_rules(const Snapshot& snapshot, const fs::path& root,
                                               const fs::path& cwd);

}  // namespace verigate::runner
