#pragma once

#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Hears of writes in the folders that a snapshot lists. It misses some, such as those through a
/// hard link elsewhere, so it can put a sweep off and never replace one.
class FolderWatch {
 public:
  /// Starts afresh. If the host cannot watch them all, the folders are never quiet.
  void watch(const fs::path& root, const Snapshot& snapshot);

  [[nodiscard]] bool is_quiet() const;

 private:
  os::Fd events_;
  bool has_failed_ = false;
};

}  // namespace verigate::runner
