#pragma once

#include "runner/fingerprint/uncommitted.hpp"
#include "runner/project/project.hpp"
#include "runner/store/keys.hpp"

// Grounds for refusing a run before any check starts. Each throws Failure.
namespace verigate::runner {

void refuse_key_in_environment(const std::vector<matrix::Check>& checks, const LoadedKey& key,
                               const Environment& env);

/// The key and the results must not be among the files that are verified.
void refuse_covered_own_files(const Project& project, const Snapshot& baseline,
                              const LoadedKey& key);

void refuse_uncommitted(const Uncommitted& uncommitted);

}  // namespace verigate::runner
