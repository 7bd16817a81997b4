#include "runner/workspace/sweep.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>
#include <utility>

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
    // A folder that only its own .gitignore hides is listed, since a check could edit that.
    const bool is_listed = std::ranges::count(snapshot.listed, path, &Listed::path) > 0;
    return snapshot.ignored_folders.contains(path) && !is_listed;
  });
}

/// All zeros if the folder cannot be reached.
Stamp stamp_now(int root, const Listed& folder) {
  struct stat status{};
  fstatat(root, folder.path.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
  return Stamp::of(status);
}

bool differ_in_ctime_alone(Stamp one, const Stamp& other) {
  return std::exchange(one.ctime, other.ctime) != other.ctime && one == other;
}

/// Moving a folder changes its ctime alone, and no stamp inside it. So does an overlay's copy-up.
bool was_moved(int root, const std::string& folder, const Stamp& now, const Stamp& before) {
  return !folder.empty() && differ_in_ctime_alone(now, before) && stamps_its_entries(root, folder);
}

std::optional<ChangeKind> write_to(const File& file, const std::optional<struct stat>& status) {
  if (!status) return ChangeKind::kDeleted;
  if (Stamp::of(*status) == file.content.stamp) return std::nullopt;
  if (!differ_in_ctime_alone(Stamp::of(*status), file.content.stamp)) return ChangeKind::kModified;
  if (git::mode_from(status->st_mode) != file.mode) return ChangeKind::kMode;
  // A check may remove a link to a file that has several, which changes only the ctime too.
  if (file.links > 1 && status->st_nlink != file.links) return std::nullopt;
  return ChangeKind::kModified;
}

}  // namespace

bool is_untouched(const Tree& tree, const Snapshot& snapshot, bool skip_unwritable) {
  if (snapshot.files.empty() || !snapshot.unreadable.empty()) return false;
  if (tree.upper >= 0)
    return std::ranges::none_of(snapshot.files, &File::in_upper_layer) &&
           holds_only_ignored(tree, snapshot);
  const auto folder_is_untouched = [&](const Listed& folder, FolderCursor&) {
    return is_old_enough(folder.stamp, snapshot.listed_at) &&
           stamp_now(tree.lower, folder) == folder.stamp;
  };
  const auto file_is_untouched = [&](const File& file, FolderCursor& cursor) {
    // Through a hard link, a check can write to a file in any mode.
    if (skip_unwritable && file.settled && file.links == 1) return true;
    const auto status = file.settled ? cursor.status(tree.lower, file.path) : std::nullopt;
    return status && Stamp::of(*status) == file.content.stamp;
  };
  // A file that comes and goes leaves no stamp of its own, so no folder is ever skipped.
  return holds_for_all(snapshot.listed, folder_is_untouched) &&
         holds_for_all(snapshot.files, file_is_untouched);
}

bool have_their_stamps(int root, const Snapshot& snapshot,
                       const std::function<bool(std::size_t)>& is_doubtful) {
  return holds_for_all(snapshot.files, [&](const File& file, FolderCursor& cursor) {
    if (!is_doubtful(static_cast<std::size_t>(&file - snapshot.files.data()))) return true;
    const auto status = cursor.status(root, file.path);
    return status && Stamp::of(*status) == file.content.stamp;
  });
}

std::map<std::string, bool> changed_folders(int root, const Snapshot& before,
                                            const Snapshot& after) {
  std::unordered_map<std::string_view, Stamp> earlier;
  for (const Listed& folder : before.listed) earlier.emplace(folder.path, folder.stamp);
  std::map<std::string, bool> changed;
  for (const Listed& folder : after.listed) {
    const auto old = earlier.find(folder.path);
    if (old == earlier.end() || old->second == folder.stamp) continue;
    if (folder.path.empty() || !before.below(folder.path).empty())
      changed[folder.path] = was_moved(root, folder.path, folder.stamp, old->second);
  }
  return changed;
}

std::map<std::string, ChangeKind> find_writes(int root, const Snapshot& snapshot) {
  std::map<std::string, ChangeKind> writes;
  std::mutex mutex;
  holds_for_all(snapshot.files, [&](const File& file, FolderCursor& cursor) {
    if (const auto kind = write_to(file, cursor.status(root, file.path))) {
      const std::scoped_lock lock(mutex);
      writes[file.path] = *kind;
    }
    return true;
  });
  for (const Listed& folder : snapshot.listed) {
    if (was_moved(root, folder.path, stamp_now(root, folder), folder.stamp) &&
        !snapshot.below(folder.path).empty())
      writes[folder.path] = ChangeKind::kModified;
  }
  return writes;
}

}  // namespace verigate::runner
