#pragma once

#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

/// Adds a format check if the project has a .clang-format.
void add_clang_format(const ProjectFolder& folder, const Options& options, Proposal& found);

}  // namespace verigate::runner::detect
