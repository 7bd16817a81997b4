// Sweeps compare a tree with a snapshot by stat alone. They read no file, and list no folder of
// the real tree.

#pragma once

#include <functional>

#include "runner/fingerprint/snapshot.hpp"
#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

/// False says only that a closer look is needed. Of an overlay it looks at the upper layer alone.
/// `skip_unwritable` leaves to find_writes() the files that no check of a read-only run can write.
bool is_untouched(const Tree& tree, const Snapshot& snapshot, bool skip_unwritable);

/// Whether the files that `is_doubtful` picks, by their indexes, still have their stamps.
bool have_their_stamps(int root, const Snapshot& snapshot,
                       const std::function<bool(std::size_t)>& is_doubtful);

/// The files that have been written since, even with the same bytes, and the folders that moved.
std::map<std::string, receipts::ChangeKind> find_writes(int root, const Snapshot& snapshot);

/// The folders whose stamps differ between two looks, each with whether it was moved itself.
std::map<std::string, bool> changed_folders(int root, const Snapshot& before,
                                            const Snapshot& after);

}  // namespace verigate::runner
