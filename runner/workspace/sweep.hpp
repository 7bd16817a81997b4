// Sweeps compare a tree with a snapshot by stat alone. They read no file, and list no folder of
// the real tree.

#pragma once

#include "runner/fingerprint/snapshot.hpp"
#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

/// False says only that a closer look is needed. Of an overlay it looks at the upper layer alone.
/// With `read_only`, it leaves out the files that no check can write and find_writes() vouches for.
bool is_untouched(const Tree& tree, const Snapshot& snapshot, bool read_only);

/// The snapshot's files that have been written since, even if with the same bytes; sorted by path.
std::vector<receipts::Change> find_writes(int root, const Snapshot& snapshot);

}  // namespace verigate::runner
