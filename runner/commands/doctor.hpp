#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/base/failure.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

struct Finding {
  std::string topic;
  std::string text;
  std::string remedy;                 ///< Empty if all is well.
  ExitCode code = ExitCode::kPassed;  ///< What a run would end with for this.
};

/// The host, the repository, the matrix and the key. It changes none of them.
std::vector<Finding> examine(const Selection& selection, const std::optional<fs::path>& key_file,
                             const Environment& env);

}  // namespace verigate::runner
