#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "runner/workspace/snapshot.hpp"

namespace verigate::runner {

/// What an earlier look found that still holds wherever the stamp is the same. It points into a
/// Snapshot or a HashCache.
struct Recollection {
  struct KnownFile {
    std::string_view path;
    const Content* content = nullptr;
  };
  struct KnownFolder {
    Stamp stamp;
    std::string_view entries;  ///< As in Listed.
  };

  std::vector<KnownFile> files;  ///< Sorted by path.
  std::unordered_map<std::string_view, KnownFolder> folders;
  Digest fingerprint;  ///< Of exactly these files, or all zeros.
};

/// The files and folders of which any later change must change the stamp.
Recollection recollect(const Snapshot& snapshot);

}  // namespace verigate::runner
