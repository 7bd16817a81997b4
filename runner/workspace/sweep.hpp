#pragma once

#include "runner/fingerprint/snapshot.hpp"
#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

// Whether stat alone proves that a tree is as a snapshot found it. None lists a folder of the real
// tree or reads a file. False says only that a closer look is needed.

/// Nothing was added, removed or renamed.
bool folders_are_untouched(int root, const Snapshot& snapshot);
/// Nothing was written.
bool files_are_untouched(int root, const Snapshot& snapshot);
/// Both. Of an overlay it looks at the upper layer alone.
bool is_untouched(const Tree& tree, const Snapshot& snapshot);

}  // namespace verigate::runner
