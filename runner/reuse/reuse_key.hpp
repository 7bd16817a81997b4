#pragma once

#include "runner/fingerprint/uncommitted.hpp"
#include "runner/isolation/isolation.hpp"
#include "runner/reuse/conditions.hpp"

namespace verigate::runner {

/// All that the gate can see of what decides a run: the files, ignored ones too, git's index and
/// history, the matrix, the policy, the variables, the programs and the platform.
class ReuseKey {
 public:
  /// `record` is the run before its first check. Unless it is `thorough`, it gives up on many
  /// ignored files, so that they cost a run nothing that does not ask for reuse. In a clean run,
  /// `dependencies` stands for the ignored files.
  ReuseKey(const Project& project, const Isolation& isolation, const Uncommitted& uncommitted,
           const Environment& env, const receipts::RunRecord& record, bool thorough,
           std::optional<Digest> dependencies);

  /// `files` is the latest look at the workspace. Ignored files count as they are now, since the
  /// checks may write them.
  [[nodiscard]] Conditions now(const Snapshot& files) const;
  /// The same, with a doubt if the run may have passed on files that are no longer there.
  [[nodiscard]] Conditions after(const receipts::RunRecord& run,
                                 const std::vector<std::string>& ignored_at_start,
                                 const Snapshot& files) const;

 private:
  [[nodiscard]] Digest history() const;

  const Project& project_;
  const Baseline& baseline_;
  std::size_t most_files_;
  std::optional<Digest> dependencies_;
  Digest history_;
  Conditions at_start_;
};

}  // namespace verigate::runner
