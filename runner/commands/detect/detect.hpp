#pragma once

#include "runner/commands/detect/detectors.hpp"

namespace verigate::runner::detect {

/// For the projects in the folder and up to three levels below it, with no more checks and steps
/// than a matrix holds. Runs no program.
Proposal projects_in(const fs::path& folder, const Options& options);

}  // namespace verigate::runner::detect
