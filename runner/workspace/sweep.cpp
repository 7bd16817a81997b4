#include "runner/workspace/sweep.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <atomic>

#include "runner/store/files.hpp"
#include "runner/workspace/parallel.hpp"
#include "runner/workspace/timestamps.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kBatch = 256;
constexpr std::size_t kWorthThreads = 8;

bool has_stamp(int folder, const char* name, const Stamp& stamp) {
  struct stat status{};
  return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
         Stamp::of(status) == stamp;
}

/// Looking a name up in an open folder is far cheaper than following its whole path.
bool are_untouched(int root, std::span<const File> files) {
  os::Fd folder;
  std::string_view open;
  return std::ranges::all_of(files, [&](const File& file) {
    if (!folder || folder_of(file.path) != open) {
      open = folder_of(file.path);
      folder = os::open_exact(root, open);
    }
    return file.settled &&
           has_stamp(folder.get(), file.path.c_str() + open.size(), file.content.stamp);
  });
}

/// Whether an overlay has taken writes to ignored folders alone. The guard sweeps what lies below.
bool holds_only_ignored(const Tree& tree, const Snapshot& snapshot) {
  const auto entries = os::list_folder(tree.upper);
  return std::ranges::all_of(entries, [&](const os::FolderEntry& entry) {
    const std::string path = entry.name + "/";
    if (entry.type != DT_DIR) return false;
    // One that ignores itself is listed, and could be made to hold something else.
    const bool is_listed = std::ranges::count(snapshot.listed, path,
                                              [](const auto& listed) { return listed.first; }) > 0;
    return snapshot.ignored_folders.contains(path) && !is_listed;
  });
}

}  // namespace

bool is_untouched(const Tree& tree, const Snapshot& snapshot) {
  const std::span files(snapshot.files);
  if (files.empty() || !snapshot.unreadable.empty()) return false;
  if (tree.upper >= 0)
    return std::ranges::none_of(files, &File::in_upper_layer) && holds_only_ignored(tree, snapshot);
  const std::span listed(snapshot.listed);
  const std::size_t folder_batches = (listed.size() + kBatch - 1) / kBatch;
  const std::size_t batches = folder_batches + (files.size() + kBatch - 1) / kBatch;
  const auto batch = [](auto all, std::size_t index) {
    return all.subspan(index * kBatch, std::min(kBatch, all.size() - index * kBatch));
  };
  const auto is_same = [&](const auto& entry) {
    return is_old_enough(entry.second, snapshot.listed_at) &&
           has_stamp(tree.lower, entry.first.c_str(), entry.second);
  };
  std::atomic<bool> untouched = true;
  const auto look = [&](std::size_t i) {
    if (!untouched) return;
    if (!(i < folder_batches ? std::ranges::all_of(batch(listed, i), is_same)
                             : are_untouched(tree.lower, batch(files, i - folder_batches))))
      untouched = false;
  };
  for_each_index(batches, batches > kWorthThreads, look, [] {});
  return untouched;
}

}  // namespace verigate::runner
