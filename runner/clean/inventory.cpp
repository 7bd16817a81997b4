#include "runner/clean/inventory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runner/base/files.hpp"
#include "sandbox/os/memory.hpp"

namespace verigate::runner {
namespace {

// The file is the recipe, and then a Record and the path for each item.
constexpr const char* kInventoryFile = "inventory-1";
constexpr std::size_t kMaxBytes = std::size_t{2} << 30U;

struct Record {
  Digest origin;
  Content content;
  std::uint16_t mode = 0;
  std::uint16_t is_dependency = 0;
  std::uint32_t path_size = 0;
};
static_assert(std::has_unique_object_representations_v<Record>);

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

Inventory decode_inventory(std::string_view bytes) {
  Inventory inventory;
  if (bytes.copy(inventory.recipe.bytes.data(), sizeof(Digest)) != sizeof(Digest)) return {};
  os::reserve_large(inventory.items, bytes.size() / sizeof(Record));
  for (std::string_view rest = bytes.substr(sizeof(Digest)); rest.size() >= sizeof(Record);) {
    Record record;
    std::memcpy(&record, rest.data(), sizeof record);
    const std::string_view path = rest.substr(sizeof record, record.path_size);
    rest.remove_prefix(sizeof record + path.size());
    if (path.empty() || path.size() != record.path_size || path.starts_with('/') ||
        (!inventory.items.empty() && inventory.items.back().path >= path))
      return {};
    inventory.items.push_back({{.path = std::string(path),
                                .mode = git::mode_from(record.mode),
                                .content = record.content},
                               record.origin,
                               record.is_dependency != 0});
  }
  return inventory;
}

std::string encode(const Inventory& inventory) {
  std::size_t size = sizeof(Digest);
  for (const Item& item : inventory.items) size += sizeof(Record) + item.path.size();
  std::string bytes;
  os::reserve_large(bytes, size);
  bytes += inventory.recipe.raw();
  for (const Item& item : inventory.items) {
    if (!item.is_there) continue;
    const Record record = {item.origin, item.content, static_cast<std::uint16_t>(item.mode),
                           static_cast<std::uint16_t>(item.is_dependency),
                           static_cast<std::uint32_t>(item.path.size())};
    bytes.append(bytes_of(record)).append(item.path);
  }
  return bytes;
}

Inventory load_inventory(int folder) {
  if (faccessat(folder, kInventoryFile, R_OK, 0) != 0) return {};
  return decode_inventory(read_regular(folder, kInventoryFile, kMaxBytes).value_or(""));
}

void save_inventory(int folder, const Inventory& inventory) {
  write_atomically(folder, kInventoryFile, encode(inventory), kPrivateFile);
}

}  // namespace verigate::runner
