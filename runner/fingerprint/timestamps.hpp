#pragma once

#include <atomic>
#include <chrono>
#include <limits>
#include <mutex>

#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Whether a write made from `now` on is sure to get a later ctime than the stamp's. Clocks tick
/// coarsely, so two writes in the same instant can share one.
bool is_old_enough(const Stamp& stamp, std::chrono::nanoseconds now);

/// Whether a program may hold the file mapped for writing. Its further writes to a page that is
/// already dirty would get no new ctime. Ask before reading the file.
bool may_have_writer(int file);

/// Whether any change to the folder's entries must change its stamp. An overlay's shows one layer.
bool stamps_its_entries(int root, const std::string& folder);

/// Knows which filesystems stamp every write. tmpfs, for one, misses some made through mmap.
class StampTrust {
 public:
  explicit StampTrust(int workspace) : workspace_(workspace) {}

  /// Safe to call from several threads.
  bool covers(int file, const Stamp& stamp);

 private:
  int workspace_;
  std::atomic<std::uint64_t> trusted_device_ = std::numeric_limits<std::uint64_t>::max();
  std::once_flag tried_;
  bool overlay_stamps_ = false;
};

}  // namespace verigate::runner
