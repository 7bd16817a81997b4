#include "runner/clean/inventory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runner/base/files.hpp"
#include "runner/base/parallel.hpp"
#include "runner/base/signals.hpp"
#include "sandbox/os/memory.hpp"

namespace verigate::runner {
namespace {

// The file is the recipe, and then a Record and the path for each file.
constexpr const char* kFile = "inventory-1";
constexpr std::size_t kMaxBytes = std::size_t{2} << 30U;

struct Record {
  Digest origin;
  Content content;
  std::uint32_t mode = 0;
  std::uint32_t path_size = 0;
};
static_assert(std::has_unique_object_representations_v<Record>);

/// Its parent has been pruned, so it is a real folder or absent.
os::Fd open_up(int root, const std::string& path, mode_t mode) {
  const auto status = status_at(root, path);
  if (!status) return make_folders(root, path, mode);
  if ((status->st_mode & (ACCESSPERMS | S_ISVTX)) != mode)
    os::check(fchmodat(root, path.empty() ? "." : path.c_str(), mode, 0), "open up", path);
  return open_folder(root, path);
}

/// `below` are all the items in the folder and in those that it holds.
void prune_folder(int root, const std::string& path, std::span<Item> below, mode_t mode) {
  throw_if_interrupted();
  const os::Fd folder = open_up(root, path, mode);
  const auto name_of = [&](const Item& item) {
    return std::string_view(item.path).substr(path.size());
  };
  for (const auto& [name, type] : os::list_folder(folder.get())) {
    if (path.empty() && name == ".git") continue;
    const auto status = status_at(folder.get(), name);
    if (!status) continue;
    const std::string wanted = S_ISDIR(status->st_mode) ? name + "/" : name;
    const auto item = std::ranges::lower_bound(below, wanted, std::less<>(), name_of);
    if (item == below.end() || name_of(*item) != wanted ||
        (!item->is_folder() && Stamp::of(*status) != item->content.stamp)) {
      remove_tree(folder.get(), name);
    } else {
      item->is_there = true;
    }
  }
}

}  // namespace

void add_folders(Items& items) {
  const auto count = std::ssize(items);
  Items folders;
  std::string_view previous;
  for (const Item& item : items) {
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(previous, item.path).in1 - previous.begin());
    for (std::size_t end = item.path.find('/', shared); end < item.path.size() - 1;
         end = item.path.find('/', end + 1))
      folders.push_back({{.path = item.path.substr(0, end + 1)}});
    previous = item.path;
  }
  items.reserve(items.size() + folders.size());
  std::ranges::move(folders, std::back_inserter(items));
  std::ranges::inplace_merge(items, items.begin() + count, {}, &Item::path);
}

const Item* find_item(const Items& items, std::string_view path) {
  const auto item = std::ranges::lower_bound(items, path, std::less<>(), &Item::path);
  return item != items.end() && item->path == path ? &*item : nullptr;
}

void recall(int folder, const Digest& recipe, Items& items) {
  const std::string bytes = faccessat(folder, kFile, R_OK, 0) == 0
                                ? read_regular(folder, kFile, kMaxBytes).value_or("")
                                : "";
  if (!bytes.starts_with(recipe.raw())) return;
  auto item = items.begin();
  for (std::string_view rest = std::string_view(bytes).substr(sizeof recipe);
       rest.size() >= sizeof(Record);) {
    Record record;
    std::memcpy(&record, rest.data(), sizeof record);
    const std::string_view path = rest.substr(sizeof record, record.path_size);
    rest.remove_prefix(sizeof record + path.size());
    while (item != items.end() && item->path < path) ++item;
    if (item != items.end() && item->path == path && item->origin == record.origin &&
        static_cast<std::uint32_t>(item->mode) == record.mode)
      item->content = record.content;
  }
}

void save_inventory(int folder, const Digest& recipe, const Items& items) {
  std::size_t size = sizeof recipe;
  for (const Item& item : items) size += sizeof(Record) + item.path.size();
  std::string bytes;
  os::reserve_large(bytes, size);
  bytes += recipe.raw();
  for (const Item& item : items) {
    if (item.is_folder()) continue;
    const Record record = {item.origin, item.content, static_cast<std::uint32_t>(item.mode),
                           static_cast<std::uint32_t>(item.path.size())};
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record).append(item.path);
  }
  write_atomically(folder, kFile, bytes, kPrivateFile);
}

void drop_inventory(int folder) { remove_tree(folder, kFile); }

void prune(int root, Items& items, mode_t folder_mode) {
  constexpr std::size_t kWorthThreads = 16;
  // One level at a time, since a check may have shut a folder or put a symlink in its place.
  std::map<std::ptrdiff_t, std::vector<const Item*>> levels;
  for (const Item& item : items) {
    if (item.is_folder()) levels[std::ranges::count(item.path, '/')].push_back(&item);
  }
  prune_folder(root, "", items, folder_mode);
  for (const auto& level : levels) {
    const std::vector<const Item*>& folders = level.second;
    for_each_range(folders.size(), folders.size() > kWorthThreads,
                   [&](std::size_t begin, std::size_t end) {
                     for (const Item* folder : std::span(folders).subspan(begin, end - begin)) {
                       const std::size_t count =
                           git::starting_with(std::span<const Item>(items), folder->path).size();
                       const auto first = static_cast<std::size_t>(folder - items.data());
                       prune_folder(root, folder->path,
                                    std::span(items).subspan(first + 1, count - 1), folder_mode);
                     }
                   });
  }
}

}  // namespace verigate::runner
