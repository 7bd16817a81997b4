#pragma once

#include "runner/workspace/snapshot.hpp"
#include "runner/workspace/tree.hpp"

namespace verigate::runner {

/// Whether stat alone proves that a tree is as `snapshot` found it. It lists no folder of the real
/// tree and reads no file. False says only that a closer look is needed.
bool is_untouched(const Tree& tree, const Snapshot& snapshot);

}  // namespace verigate::runner
