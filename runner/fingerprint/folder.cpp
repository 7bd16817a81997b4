#include "runner/fingerprint/folder.hpp"

#include <dirent.h>

#include <algorithm>

#include "runner/fingerprint/timestamps.hpp"

namespace verigate::runner {
namespace {

/// A folder sorts as if its name ended in a slash.
bool sorts_before(const TreeEntry& one, const TreeEntry& other) {
  const std::size_t common = std::min(one.name.size(), other.name.size());
  if (const int order = one.name.compare(0, common, other.name, 0, common); order != 0)
    return order < 0;
  const auto next = [&](const TreeEntry& entry) {
    return static_cast<unsigned char>(
        entry.name.size() == common && entry.type == DT_DIR ? '/' : entry.name[common]);
  };
  return next(one) < next(other);
}

/// Empty if a type could not be told, which may be different next time.
std::string encode(const std::vector<TreeEntry>& entries) {
  std::string bytes;
  for (const TreeEntry& entry : entries) {
    if (entry.type == DT_UNKNOWN) return "";
    bytes.append(1, static_cast<char>(entry.type)).append(entry.name) += '\0';
  }
  return bytes;
}

std::vector<TreeEntry> decode(std::string_view bytes) {
  std::vector<TreeEntry> entries;
  entries.reserve(static_cast<std::size_t>(std::ranges::count(bytes, '\0')));
  for (std::size_t end = 0; (end = bytes.find('\0', 1)) != std::string_view::npos;
       bytes.remove_prefix(end + 1))
    entries.push_back({.name = std::string(bytes.substr(1, end - 1)),
                       .type = static_cast<unsigned char>(bytes.front())});
  return entries;
}

std::string_view path_within(const Folder& folder, const git::Entry& entry) {
  return std::string_view(entry.path).substr(folder.path.size() - folder.scope->folder.size());
}

std::vector<TreeEntry> tracked_entries(const Tree& tree, const Folder& folder) {
  std::set<std::string_view> names;
  for (const git::Entry& entry : tracked_below(*folder.scope, folder.path)) {
    const std::string_view path = path_within(folder, entry);
    names.insert(path.substr(0, path.find('/')));
  }
  std::vector<TreeEntry> entries;
  for (const std::string_view name : names) {
    // The index is not trusted, and these names would lead out of the folder.
    if (name.empty() || name == "." || name == "..") continue;
    if (auto entry = tree.find(folder.path, folder.layers, std::string(name)))
      entries.push_back(std::move(*entry));
  }
  return entries;
}

Standing standing_by_git(const Folder& parent, const std::string& path, bool is_folder) {
  for (const IgnoreList* list : parent.lists) {
    if (const auto verdict = list->verdict(path, is_folder))
      return *verdict ? Standing::kIgnored : Standing::kUntracked;
  }
  for (const IgnoreList& list : parent.scope->outside_lists) {
    if (const auto verdict = list.verdict(path, is_folder))
      return *verdict ? Standing::kLocallyIgnored : Standing::kUntracked;
  }
  return Standing::kUntracked;
}

Standing standing_by_rules(const std::vector<IgnoreList>& overrides, const Folder& parent,
                           const TreeEntry& entry) {
  if (parent.ignored) return Standing::kIgnored;
  const std::string path = parent.path + entry.name;
  const bool is_folder = entry.type == DT_DIR;
  const Standing by_git = standing_by_git(parent, path, is_folder);
  for (const IgnoreList& list : overrides) {
    const auto verdict = list.verdict(path, is_folder);
    if (!verdict) continue;
    if (!*verdict) return Standing::kUntracked;
    return by_git == Standing::kUntracked ? Standing::kStray : Standing::kIgnored;
  }
  return by_git;
}

}  // namespace

std::span<const git::Entry> tracked_below(const Scope& scope, std::string_view folder) {
  if (!scope.repository) return {};
  return scope.repository->below(folder.substr(scope.folder.size()));
}

void list_entries(const Tree& tree, const KnownFiles& known, Folder& folder) {
  Listed& listing = folder.listing = {folder.path, Stamp::at(tree.lower, folder.path)};
  const bool is_whole = !folder.ignored && !folder.layers.upper;
  const auto earlier = known.folders.find(folder.path);
  listing.recalled =
      is_whole && earlier != known.folders.end() && earlier->second.stamp == listing.stamp;
  if (listing.recalled) {
    listing.entries = earlier->second.entries;
    folder.entries = decode(listing.entries);
    return;
  }
  folder.entries =
      folder.ignored ? tracked_entries(tree, folder) : tree.list(folder.path, folder.layers);
  std::ranges::sort(folder.entries, sorts_before);
  if (is_whole && stamps_its_entries(tree.lower, folder.path))
    listing.entries = encode(folder.entries);
}

void judge_entries(const std::vector<IgnoreList>& overrides, Folder& folder) {
  const std::span<const git::Entry> tracked = tracked_below(*folder.scope, folder.path);
  const auto name_of = [&](const git::Entry& entry) { return path_within(folder, entry); };
  auto next = tracked.begin();
  folder.standings.reserve(folder.entries.size());
  for (const TreeEntry& entry : folder.entries) {
    // In a clean checkout, each file's index entry follows the last one's.
    const auto found = next != tracked.end() && name_of(*next) == entry.name
                           ? next
                           : std::ranges::lower_bound(tracked, entry.name, std::less<>(), name_of);
    next = found == tracked.end() ? found : found + 1;
    const bool is_tracked = found != tracked.end() && name_of(*found) == entry.name &&
                            (entry.type != DT_DIR || found->mode == git::Mode::kSubmodule);
    const Standing if_tracked = entry.type == DT_DIR ? Standing::kSubmodule : Standing::kTracked;
    folder.standings.push_back(is_tracked ? if_tracked
                                          : standing_by_rules(overrides, folder, entry));
  }
}

}  // namespace verigate::runner
