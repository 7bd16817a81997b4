#pragma once

#include "runner/clean/source.hpp"
#include "runner/fingerprint/uncommitted.hpp"

namespace verigate::runner {

/// The part's entries after `git add --all`, in order. New content goes into its own repository. A
/// repository inside that is no submodule counts as a plain folder, since its files are covered.
std::vector<git::Entry> worktree_entries(const Part& part, const Baseline& baseline,
                                         const Uncommitted& unstaged, const fs::path& real_root);

/// Changes the part's entries as `git add` would after those of the edits that fall to it.
/// `scratch` is a folder that it may create.
void lay_over(Part& part, const Edits& edits, const Coverage& coverage, const fs::path& scratch);

}  // namespace verigate::runner
