#pragma once

#include <unordered_set>
#include <vector>

#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Hears through inotify of writes to a snapshot's files, and of entries that come or go in its
/// folders. Each file has a watch of its own, since a folder's would miss a write through a new
/// hard link. A program that keeps a file mapped is still not heard, so a watch can put a sweep off
/// and never replace one.
class WriteWatch {
 public:
  /// `files` must outlive it. If the host cannot watch all of them, they are never quiet.
  WriteWatch(fs::path root, const Snapshot& files);

  /// Whether nothing has been heard since the last call of resume().
  [[nodiscard]] bool is_quiet();
  /// Whether a write to this file may have been heard since then.
  [[nodiscard]] bool has_heard_of(const std::string& path);
  /// Call it before a look at the tree, so that what comes during the look is heard afterwards.
  void mark();
  /// Forgets what was heard before mark(), and follows the files and folders that the look found to
  /// be new. It must have found the same files' paths.
  void resume(const Snapshot& later);

 private:
  struct Heard {
    bool anything = false;
    bool everything = false;  ///< Events were lost, or a whole folder was moved.
    std::unordered_set<int> watches;
  };

  struct Watched {
    int watch = -1;
    std::uint64_t inode = 0;
    std::chrono::nanoseconds ctime{};  ///< A new file may get the number of an inode just freed.
  };

  void listen();

  fs::path root_;
  const Snapshot& files_;
  os::Fd events_;
  std::vector<Watched> watched_;  ///< One for each of the files.
  Heard before_mark_;
  Heard since_mark_;
};

}  // namespace verigate::runner
