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
/// For the container backend. `layer_place` is as in a Policy.
std::vector<Claim> probe(const Backend& backend, const Image& image,
                         const std::filesystem::path& layer_place);

}  // namespace verigate::sandbox
