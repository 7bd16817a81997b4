#pragma once

#include <string>
#include <vector>

namespace verigate::testing {

void act_out(const std::vector<std::string>& steps);

}  // namespace verigate::testing
