#pragma once

#include "runner/gate/gate.hpp"

namespace verigate::runner {

/// The commands to try after a run that failed, with the flags that the run had.
class Advice {
 public:
  Advice(const Selection& selection, const RunOptions& options, const Project& project,
         const Environment& env);

  /// For checks or steps, by their labels.
  [[nodiscard]] std::string rerun(const std::vector<std::string>& labels) const;
  /// A line that tells of `verigate fix`. Empty unless a check that has a fixer failed.
  [[nodiscard]] std::string on_fixing(const receipts::RunRecord& record) const;

 private:
  const matrix::Matrix& matrix_;
  std::string run_flags_;
  std::string fix_flags_;
};

}  // namespace verigate::runner
