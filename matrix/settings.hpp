#pragma once

#include <vector>

#include "matrix/fields.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {

inline constexpr std::size_t kMaxListItems = 4096;

/// The settings that a check may have, and that the top level gives to every check.
std::vector<Key> setting_keys(Check& check);

}  // namespace verigate::matrix
