#pragma once

#include <vector>

#include "matrix/fields.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {

/// The top level's `rules`, `rule-overrides`, `shell` and `runners`.
std::vector<Key> rule_keys(RuleSet& rules);

void read_approvals(const Field& field, Check& check);

}  // namespace verigate::matrix
