#pragma once

#include <optional>
#include <string>

#include "runner/workspace/snapshot.hpp"

namespace verigate::runner {

/// A workspace's settled files from an earlier run, kept in the state folder. It only saves time,
/// so a cache that is missing, damaged or cannot be written is no error.
class HashCache {
 public:
  HashCache(std::optional<fs::path> state, const fs::path& workspace);

  Snapshot load();
  void save(const Snapshot& snapshot);

 private:
  std::optional<fs::path> state_;
  std::string name_;
  Digest stored_;
};

}  // namespace verigate::runner
