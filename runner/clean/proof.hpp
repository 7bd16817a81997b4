#pragma once

#include <optional>

#include "runner/clean/inventory.hpp"
#include "runner/clean/source.hpp"

namespace verigate::runner {

/// The baseline of a checkout whose items have just been renewed, still without its fingerprint. It
/// notes their content in the items. Empty unless the covered files are exactly those.
std::optional<Baseline> prove(const Workspace& workspace, const Source& source, Items& items,
                              const Environment& env, const Progress& progress);

}  // namespace verigate::runner
