#pragma once

#include "runner/project/project.hpp"

namespace verigate::runner {

/// How often in a row `hook stop` has refused the same files. Make one before the checks run.
class Refusals {
 public:
  Refusals(Selection selection, const Environment& env);

  /// Counts one more, and gives the number. Empty if it cannot be remembered.
  [[nodiscard]] std::optional<std::int64_t> add() const;
  void clear() const;

 private:
  [[nodiscard]] Digest present_files() const;

  Selection selection_;
  const Environment& env_;
  std::string name_;
  std::int64_t count_ = 0;
};

}  // namespace verigate::runner
