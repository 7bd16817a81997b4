#pragma once

#include "runner/commands/detect/proposal.hpp"

namespace verigate::runner::detect {

/// The proposal as the YAML of a matrix.
std::string matrix_text(const Proposal& proposal, bool is_clean);

}  // namespace verigate::runner::detect
