#include "matrix/error.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace verigate::matrix {

std::string describe(const Diagnostic& diagnostic) {
  std::string text = diagnostic.where.source;
  if (diagnostic.where.line > 0) {
    text += ":" + std::to_string(diagnostic.where.line);
    text += ":" + std::to_string(diagnostic.where.column);
  }
  return text + ": " + diagnostic.problem;
}

MatrixError::MatrixError(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(describe(diagnostics.at(0))), diagnostics_(std::move(diagnostics)) {}

MatrixError::MatrixError(Location where, std::string problem, std::string remedy)
    : MatrixError(std::vector<Diagnostic>{{.where = std::move(where),
                                           .problem = std::move(problem),
                                           .remedy = std::move(remedy)}}) {}

void Faults::throw_if_any() {
  if (found_.empty()) return;
  const auto order = [](const Diagnostic& fault) {
    return std::tie(fault.where.line, fault.where.column, fault.problem);
  };
  std::ranges::stable_sort(found_, {}, order);
  // A faulty anchor or default is met once per check that uses it.
  const auto repeats = std::ranges::unique(found_, {}, order);
  found_.erase(repeats.begin(), repeats.end());
  throw MatrixError(std::exchange(found_, {}));
}

std::string in_quotes(const std::string& text) {
  constexpr std::size_t kLongest = 80;
  return std::string("'").append(text, 0, kLongest).append(text.size() > kLongest ? "...'" : "'");
}

}  // namespace verigate::matrix
