#pragma once

#include <string>
#include <vector>

#include "sandbox/backend.hpp"

namespace verigate::sandbox {

/// One thing that a backend promises, and what came of trying it.
struct Claim {
  std::string name;
  std::string statement;
  std::string control;  ///< What the action gave with no sandbox.
  std::string expected;
  std::string observed;
  bool holds = false;
  bool untried = false;  ///< It does not hold only because its control failed.
};

/// Tries each claim on files and listeners of its own making. Throws std::system_error.
std::vector<Claim> probe(const Backend& backend);

}  // namespace verigate::sandbox
