#pragma once

#include <set>
#include <vector>

#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Hears through inotify of writes to a snapshot's files, and of entries that come or go in its
/// folders. Each file has a watch of its own, since a folder's would miss a write through a new
/// hard link. A write through mmap makes no event, so it also tells which files were opened. One
/// that was open before the watch began escapes that too, so a watch can put a sweep off and never
/// replace one.
class WriteWatch {
 public:
  /// `files` must outlive it. If the host cannot watch all of them, they are never quiet.
  WriteWatch(fs::path root, const Snapshot& files);

  /// Whether nothing has been heard since the last call of mark().
  [[nodiscard]] bool is_quiet();
  /// Whether a write to this file may have been heard, and not forgotten.
  [[nodiscard]] bool has_heard_of(const std::string& path);
  /// As of the last is_quiet() or mark(), for the file with this index. Safe from several threads.
  [[nodiscard]] bool was_opened(std::size_t file) const {
    return opened_.contains(watched_.at(file).watch);
  }
  /// Call it before a look at the tree, so that what comes during the look is heard afterwards.
  void mark();
  /// Forgets what was heard before mark(), and follows the files and folders that the look found to
  /// be new. It must have found the same files' paths.
  void resume(const Snapshot& later);

 private:
  /// The kernel adds one watch at a time to an inotify queue, so threads need one each.
  static constexpr std::size_t kQueues = 4;
  using Watch = std::pair<std::size_t, int>;  ///< Its queue, and its number there.

  struct Heard {
    bool anything = false;
    bool everything = false;  ///< Events were lost, or a whole folder was moved.
    std::set<Watch> watches;
  };

  struct Watched {
    Watch watch = {0, -1};
    std::uint64_t inode = 0;
    std::chrono::nanoseconds ctime{};  ///< A new file may get the number of an inode just freed.
  };

  void listen();
  void note(Watch watch, std::uint32_t event);
  bool follow(std::size_t queue, const Snapshot& later);

  fs::path root_;
  const Snapshot& files_;
  std::vector<os::Fd> queues_;    ///< Empty if the host cannot watch.
  std::vector<Watched> watched_;  ///< One for each of the files.
  std::set<Watch> folders_;       ///< Those with files below them.
  std::set<Watch> opened_;
  std::set<Watch> just_opened_;  ///< Kept apart during a look, which opens files itself.
  bool has_lost_events_ = false;
  Heard before_mark_;
  Heard since_mark_;
};

}  // namespace verigate::runner
