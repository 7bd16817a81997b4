#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Hashes and listings from an earlier look, which spare reading a file or folder whose stamp is
/// still the same. It points into a Snapshot or a HashCache.
struct KnownFiles {
  struct File {
    std::string_view path;
    const Content* content = nullptr;
  };
  struct Folder {
    Stamp stamp;
    std::string_view entries;  ///< As in Listed.
  };

  std::vector<File> files;  ///< Sorted by path.
  std::unordered_map<std::string_view, Folder> folders;
  Digest fingerprint;  ///< Of exactly these files, or all zeros.
};

/// The files and folders of which any later change must change the stamp.
KnownFiles known_files_of(const Snapshot& snapshot);

}  // namespace verigate::runner
