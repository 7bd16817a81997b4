#pragma once

#include <string>

#include "runner/base/names.hpp"

namespace verigate::runner {

/// Writes a first matrix in the folder, and returns what to tell the user. Throws Failure if there
/// is one already, or no project that it knows.
std::string write_first_matrix(const fs::path& folder, const Environment& env);

}  // namespace verigate::runner
