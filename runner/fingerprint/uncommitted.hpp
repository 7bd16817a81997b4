#pragma once

#include <map>
#include <string>

#include "runner/fingerprint/baseline.hpp"

namespace verigate::runner {

/// Path to how it differs from HEAD, such as "modified" or "untracked".
using Uncommitted = std::map<std::string, std::string>;

/// What `git status` should list, submodules included. It compares content, so neither timestamps
/// nor index flags can hide an edit. The baseline must have SHA-1 ids. Empty outside a repository.
Uncommitted find_uncommitted(const Baseline& baseline);

/// The part of that which `git add --all` would act on.
Uncommitted find_unstaged(const Baseline& baseline);

/// Outside a repository, both are empty.
struct Binding {
  std::optional<std::string> tree;
  std::optional<std::string> why_none;
};

/// The id of the tree that `git add -A` would make of the workspace. There is none if that cannot
/// be told, or if a checkout of it would differ from what the checks see.
Binding tree_when_committed(const Baseline& baseline, const Uncommitted& uncommitted);

/// The same, even where a checkout of it would differ from the workspace, as from a sparse one.
std::optional<std::string> tree_to_check_out(const Baseline& baseline,
                                             const Uncommitted& uncommitted);

/// The id that `git add` would give a covered file, as far as that can be told without a filter.
Digest id_when_added(const Baseline& baseline, const Uncommitted& uncommitted, const File& file);

}  // namespace verigate::runner
