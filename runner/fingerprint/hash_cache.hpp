#pragma once

#include <optional>
#include <string>

#include "runner/fingerprint/known_files.hpp"
#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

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
