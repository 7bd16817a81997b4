#include "runner/workspace/sweep.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <atomic>

#include "runner/base/files.hpp"
#include "runner/base/parallel.hpp"
#include "runner/fingerprint/folder_cursor.hpp"
#include "runner/fingerprint/timestamps.hpp"

namespace verigate::runner {
namespace {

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

}  // namespace

bool folders_are_untouched(int root, const Snapshot& snapshot) {
  return snapshot.unreadable.empty() &&
         holds_for_all(snapshot.listed, [&](const Listed& listed, FolderCursor&) {
           struct stat status{};
           return is_old_enough(listed.stamp, snapshot.listed_at) &&
                  fstatat(root, listed.path.c_str(), &status,
                          AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
                  Stamp::of(status) == listed.stamp;
         });
}

bool files_are_untouched(int root, const Snapshot& snapshot) {
  return holds_for_all(snapshot.files, [&](const File& file, FolderCursor& cursor) {
    const auto status = file.settled ? cursor.status(root, file.path) : std::nullopt;
    return status && Stamp::of(*status) == file.content.stamp;
  });
}

bool is_untouched(const Tree& tree, const Snapshot& snapshot) {
  if (snapshot.files.empty() || !snapshot.unreadable.empty()) return false;
  if (tree.upper >= 0)
    return std::ranges::none_of(snapshot.files, &File::in_upper_layer) &&
           holds_only_ignored(tree, snapshot);
  return folders_are_untouched(tree.lower, snapshot) && files_are_untouched(tree.lower, snapshot);
}

}  // namespace verigate::runner
