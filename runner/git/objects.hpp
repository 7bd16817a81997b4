#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "runner/base/names.hpp"

// Git's object format.
namespace verigate::runner::git {

enum class Mode : std::uint16_t {
  kFile = 0100644,
  kExecutable = 0100755,
  kSymlink = 0120000,
  kSubmodule = 0160000,
};

/// From the bits that stat gives, or that any version of git has stored.
Mode mode_from(unsigned bits);
std::string_view octal(Mode mode);

/// What git puts before an object's bytes when it hashes them.
std::string object_header(std::string_view type, std::uint64_t size);
Digest blob_id(std::string_view bytes, receipts::Algorithm algorithm);

/// An id as git stores it.
inline std::string_view raw_id(const Digest& id, receipts::Algorithm algorithm) {
  return id.raw().substr(
      0, algorithm == receipts::Algorithm::kSha1 ? receipts::kSha1Bytes : receipts::kSha256Bytes);
}

/// An id as git prints it.
std::string id_text(const Digest& id, receipts::Algorithm algorithm);

// For lists of items with a `path` and a `mode`. Sorting whole paths bytewise gives git's order, in
// which a folder sorts as "name/".

template <typename Item>
std::span<const Item> starting_with(std::span<const Item> items, std::string_view prefix) {
  const auto start_of = [&](const Item& item) {
    return std::string_view(item.path).substr(0, prefix.size());
  };
  const auto range = std::ranges::equal_range(items, prefix, {}, start_of);
  return {range.begin(), range.end()};
}

/// The id of the tree that holds the items, less the first `skipped` bytes of their paths. Those of
/// all the folders go to `ids`, if it is given.
template <typename Item, typename IdOf>
Digest tree_id(std::span<const Item> items, const IdOf& id_of, receipts::Algorithm algorithm,
               std::size_t skipped = 0, std::map<std::string_view, Digest>* ids = nullptr) {
  std::string body;
  while (!items.empty()) {
    const std::string_view path = items.front().path;
    const std::size_t slash = path.find('/', skipped);
    const bool is_folder = slash != std::string_view::npos;
    const auto members =
        is_folder ? starting_with(items, path.substr(0, slash + 1)) : items.first(1);
    const Digest id = is_folder ? tree_id(members, id_of, algorithm, slash + 1, ids)
                                : std::invoke(id_of, members.front());
    if (is_folder && ids != nullptr) ids->emplace(path.substr(0, slash + 1), id);
    body.append(is_folder ? "40000" : octal(members.front().mode)) += ' ';
    body.append(path.substr(0, slash).substr(skipped)) += '\0';
    body += raw_id(id, algorithm);
    items = items.subspan(members.size());
  }
  return receipts::Hasher(algorithm).add(object_header("tree", body.size())).add(body).finish();
}

}  // namespace verigate::runner::git
