#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace verigate::matrix {

/// Where a setting came from: a file position, or a command-line flag (line 0).
struct Location {
  std::string source;
  int line = 0;
  int column = 0;
};

struct Diagnostic {
  Location where;
  std::string problem;
  std::string remedy;
};

/// "verigate.yml:3:5: problem". The text may quote the matrix, so escape it before printing.
std::string describe(const Diagnostic& diagnostic);

/// Every fault found in a matrix, in file order. Never empty.
class MatrixError : public std::runtime_error {
 public:
  explicit MatrixError(std::vector<Diagnostic> diagnostics);
  MatrixError(Location where, std::string problem, std::string remedy);

  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// Collects faults, so that one attempt reports them all.
class Faults {
 public:
  template <typename Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const MatrixError& error) {
      found_.insert(found_.end(), error.diagnostics().begin(), error.diagnostics().end());
    }
  }

  void throw_if_any();

 private:
  std::vector<Diagnostic> found_;
};

/// The text in quotes, shortened to fit a message.
std::string in_quotes(const std::string& text);

}  // namespace verigate::matrix
