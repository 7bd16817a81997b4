#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verigate::matrix {

/// "Did you mean 'x'? Choose from: x, y." for a word that is none of `choices` (not empty).
std::string suggest(std::string_view word, const std::vector<std::string_view>& choices);

}  // namespace verigate::matrix
