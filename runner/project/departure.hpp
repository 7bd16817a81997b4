#pragma once

#include <optional>
#include <string>

#include "matrix/matrix.hpp"

namespace verigate::runner {

/// How `own` may demand less than `trusted`, such as "lacks the check 'lint'". Further checks, and
/// other fixers, cannot; any other difference might.
std::optional<std::string> first_departure(matrix::Matrix trusted, matrix::Matrix own);

}  // namespace verigate::runner
