#pragma once

#include <set>

#include "receipts/key.hpp"
#include "runner/isolation/isolation.hpp"

namespace verigate::runner {

/// All that the gate can see of what decides a run: the files, the matrix, the policy, the
/// variables, the programs and the platform.
class ReuseKey {
 public:
  /// `record` is the run before its first check.
  ReuseKey(const Project& project, const Isolation& isolation, const Environment& env,
           receipts::RunRecord record);

  /// The record's `conditions`. It is an HMAC, so it gives no variable's value away. Ignored
  /// programs in the workspace count as they are now, since the checks may build them.
  [[nodiscard]] Digest digest(const receipts::Key& key) const;

 private:
  Digest at_start_;
  std::set<fs::path> ignored_programs_;
};

}  // namespace verigate::runner
