#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "matrix/matrix.hpp"

namespace verigate::matrix {

/// Command-line flags that change the matrix, as typed.
struct Overrides {
  std::vector<std::pair<std::string, std::string>> checks;  ///< --check NAME COMMAND
  std::optional<std::string> test_command;
  std::optional<std::string> timeout;
  std::optional<std::string> profile;
  std::optional<std::string> workspace;
  bool allow_zero_tests = false;

  [[nodiscard]] bool replace_checks() const { return !checks.empty() || test_command; }
};

/// The effective matrix: the file's `bytes` (empty if there is none) with `overrides` applied.
/// `source` names the file in messages. Throws MatrixError.
Matrix load(std::string_view bytes, const std::string& source, const Overrides& overrides = {});

}  // namespace verigate::matrix
