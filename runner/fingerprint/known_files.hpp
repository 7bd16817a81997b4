#pragma once

#include <optional>
#include <string>
#include <unordered_map>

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

/// The KnownFiles of a workspace's last run, kept in the state folder. It only saves time,
/// so a cache that is missing, damaged or cannot be written is no error.
class HashCache {
 public:
  HashCache(std::optional<fs::path> state, const fs::path& workspace);

  /// The result lasts until save().
  KnownFiles load();
  void save(const Snapshot& snapshot, const Digest& fingerprint);

 private:
  std::optional<fs::path> state_;
  std::string name_;
  std::string bytes_;
};

}  // namespace verigate::runner
