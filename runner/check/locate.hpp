#pragma once

#include "runner/check/diagnostics.hpp"
#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Finds a file as named from `cwd`, or else by the only covered path that ends so: tools that
/// change folder rarely say where to. The result refers to `files`.
Locate locator(const Snapshot& files, const fs::path& root, const fs::path& cwd);

}  // namespace verigate::runner
