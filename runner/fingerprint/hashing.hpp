#pragma once

#include <functional>
#include <string>

#include "runner/fingerprint/known_files.hpp"
#include "runner/fingerprint/snapshot.hpp"
#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

using Progress = std::function<void(const std::string&)>;

struct HashOptions {
  bool with_sha1 = false;  ///< For tracked files, to compare with a SHA-1 index.
  Progress progress = [](const std::string&) {};  ///< Called once hashing has taken a second.
};

/// Fills in the files that a walk listed. One whose stamp equals that of a file in `known`
/// is not read. One that cannot be read moves to `unreadable`. Returns how many were not known.
std::size_t hash_files(const Tree& tree, Snapshot& snapshot, const KnownFiles& known,
                       const HashOptions& options);

}  // namespace verigate::runner
