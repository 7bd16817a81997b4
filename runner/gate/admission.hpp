// What must hold before any check starts. Each function refuses by throwing Failure.

#pragma once

#include "runner/fingerprint/uncommitted.hpp"
#include "runner/gate/run.hpp"
#include "runner/project/project.hpp"
#include "runner/store/keys.hpp"

namespace verigate::runner {

struct Secrets {
  LoadedKey key;
  SecretFinder finder;  ///< Of the key, and of secret-looking variables, passed or not.
};

/// Refuses if one of `checks` would get the key in a variable.
Secrets gather_secrets(LoadedKey key, std::span<const matrix::Check> checks,
                       const matrix::Matrix& matrix, const Environment& env);

/// Screens the commands, loads the key, and adds to `record` the approvals that it gets.
Secrets admit(const Project& project, const RunOptions& options, const Environment& env,
              Console& console, receipts::RunRecord& record);

/// Refuses if the key or the results are among the covered files, or if there is uncommitted work
/// that neither `allow_dirty` nor the matrix allows. Otherwise it returns that work.
Uncommitted refuse_unfit_workspace(const Project& project, const Baseline& baseline,
                                   const LoadedKey& key, bool allow_dirty);

}  // namespace verigate::runner
