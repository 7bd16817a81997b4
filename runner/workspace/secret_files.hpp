#pragma once

#include <set>

#include "runner/fingerprint/baseline.hpp"

namespace verigate::runner {

/// The untracked, ignored files whose names suggest a secret, such as `.env`. Ignored folders are
/// searched within a fixed budget, outermost first; those of dependencies and builds are not.
std::set<fs::path> find_secret_files(const Baseline& baseline, const fs::path& root);

}  // namespace verigate::runner
