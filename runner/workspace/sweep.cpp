#include "runner/workspace/sweep.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <atomic>

#include "runner/base/parallel.hpp"
#include "runner/fingerprint/folder_cursor.hpp"
#include "runner/fingerprint/timestamps.hpp"

namespace verigate::runner {
namespace {

using receipts::ChangeKind;

constexpr std::size_t kWorthThreads = 1000;

template <typename Item, typename Test>
bool holds_for_all(const std::vector<Item>& items, const Test& test) {
  std::atomic<bool> holds = true;
  for_each_range(items.size(), items.size() > kWorthThreads,
                 [&](std::size_t begin, std::size_t end) {
                   FolderCursor cursor;
                   for (std::size_t i = begin; i < end && holds; ++i) {
                     if (!test(items[i], cursor)) holds = false;
                   }
                 });
  return holds;
}

/// Whether an overlay has taken writes to ignored folders alone. The guard sweeps what lies below.
bool holds_only_ignored(const Tree& tree, const Snapshot& snapshot) {
  const auto entries = os::list_folder(tree.upper);
  return std::ranges::all_of(entries, [&](const os::FolderEntry& entry) {
    const std::string path = entry.name + "/";
    if (entry.type != DT_DIR) return false;
    // One that ignores itself is listed, and could be made to hold something else.
    const bool is_listed = std::ranges::count(snapshot.listed, path, &Listed::path) > 0;
    return snapshot.ignored_folders.contains(path) && !is_listed;
  });
}

bool folders_are_untouched(int root, const Snapshot& snapshot) {
  return holds_for_all(snapshot.listed, [&](const Listed& listed, FolderCursor&) {
    struct stat status{};
    return is_old_enough(listed.stamp, snapshot.listed_at) &&
           fstatat(root, listed.path.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
           Stamp::of(status) == listed.stamp;
  });
}

bool files_are_untouched(int root, const Snapshot& snapshot, bool read_only) {
  return holds_for_all(snapshot.files, [&](const File& file, FolderCursor& cursor) {
    if (!file.settled) return false;
    // A check can write to a read-only file through a hard link.
    if (read_only && !file.has_other_names) return true;
    const auto status = cursor.status(root, file.path);
    return status && Stamp::of(*status) == file.content.stamp;
  });
}

std::optional<ChangeKind> write_to(const File& file, const std::optional<struct stat>& status) {
  if (!status) return ChangeKind::kDeleted;
  Stamp stamp = Stamp::of(*status);
  if (stamp == file.content.stamp) return std::nullopt;
  stamp.ctime = file.content.stamp.ctime;
  if (stamp != file.content.stamp) return ChangeKind::kModified;
  if (git::mode_from(status->st_mode) != file.mode) return ChangeKind::kMode;
  // Adding or removing a hard link changes the ctime alone, and is no write.
  return file.has_other_names ? std::nullopt : std::optional(ChangeKind::kModified);
}

}  // namespace

bool is_untouched(const Tree& tree, const Snapshot& snapshot, bool read_only) {
  if (snapshot.files.empty() || !snapshot.unreadable.empty()) return false;
  if (tree.upper >= 0)
    return std::ranges::none_of(snapshot.files, &File::in_upper_layer) &&
           holds_only_ignored(tree, snapshot);
  // A file that comes and goes leaves no stamp of its own, so folders are never left out.
  return folders_are_untouched(tree.lower, snapshot) &&
         files_are_untouched(tree.lower, snapshot, read_only);
}

std::vector<receipts::Change> find_writes(int root, const Snapshot& snapshot) {
  std::vector<receipts::Change> writes;
  std::mutex mutex;
  holds_for_all(snapshot.files, [&](const File& file, FolderCursor& cursor) {
    if (const auto kind = write_to(file, cursor.status(root, file.path))) {
      const std::scoped_lock lock(mutex);
      writes.push_back({file.path, *kind});
    }
    return true;
  });
  std::ranges::sort(writes, {}, &receipts::Change::path);
  return writes;
}

}  // namespace verigate::runner
