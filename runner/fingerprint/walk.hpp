#pragma once

#include "runner/fingerprint/coverage.hpp"
#include "runner/fingerprint/known_files.hpp"
#include "runner/fingerprint/snapshot.hpp"
#include "runner/fingerprint/tree.hpp"

// Lists the files that count, without reading them. An ignored folder is never listed.
namespace verigate::runner {

/// The first walk, which adds to `coverage` the ignore files and repositories that it meets.
Snapshot walk_and_learn(const Tree& tree, Coverage& coverage, const KnownFiles& known,
                        const fs::path& root, const Environment& env);

/// A later walk, by the frozen rules.
Snapshot walk_again(const Tree& tree, const Coverage& coverage, const Snapshot& baseline,
                    const KnownFiles& known);

}  // namespace verigate::runner
