// Reads `checks` and `setup`, which are spelled alike.

#pragma once

#include <vector>

#include "matrix/fields.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {

std::vector<Check> read_checks(const Field& field, const Check& defaults);
std::vector<Check> read_checks(const Field& field, const Check& defaults,
                               const std::vector<Service>& services);
std::vector<Check> read_steps(const Field& field, const Check& defaults);

/// Refuses a name that is taken, and one too many.
void add_check(std::vector<Check>& checks, Check check, const Location& where);

}  // namespace verigate::matrix
