#include "runner/fingerprint/snapshot.hpp"

#include <algorithm>

#include "runner/base/files.hpp"

namespace verigate::runner {
namespace {

using receipts::Change;
using receipts::ChangeKind;

std::chrono::nanoseconds since_epoch(const timespec& time) {
  // Saturates: a file can be given a time that 64 bits of nanoseconds cannot hold.
  constexpr std::int64_t kLimit = 9'000'000'000;
  return std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -kLimit, kLimit)) +
         std::chrono::nanoseconds(time.tv_nsec);
}

bool is_unreadable(const Snapshot& snapshot, std::string_view path) {
  if (snapshot.unreadable.empty()) return false;
  for (; !path.empty(); path = folder_of(path.substr(0, path.size() - 1))) {
    if (snapshot.unreadable.contains(std::string(path))) return true;
  }
  return snapshot.unreadable.contains("");
}

void compare_file(const File& before, const File& after, Difference& difference) {
  const bool same_type =
      (before.mode == git::Mode::kSymlink) == (after.mode == git::Mode::kSymlink);
  if (before.content.id != after.content.id || !same_type) {
    difference.changes.push_back({after.path, ChangeKind::kModified});
  } else if (before.mode != after.mode) {
    difference.changes.push_back({after.path, ChangeKind::kMode});
  } else if (before.content.stamp != after.content.stamp) {
    difference.touched.push_back(after.path);
  }
}

void compare_files(const Snapshot& before, const Snapshot& after, Difference& difference) {
  auto old = before.files.begin();
  auto now = after.files.begin();
  while (old != before.files.end() || now != after.files.end()) {
    if (now == after.files.end() || (old != before.files.end() && old->path < now->path)) {
      if (!is_unreadable(after, old->path))
        difference.changes.push_back({old->path, ChangeKind::kDeleted});
      ++old;
    } else if (old == before.files.end() || now->path < old->path) {
      difference.changes.push_back({(now++)->path, ChangeKind::kAdded});
    } else {
      compare_file(*old++, *now++, difference);
    }
  }
}

}  // namespace

Stamp Stamp::of(const struct stat& status) {
  return {.device = status.st_dev,
          .inode = status.st_ino,
          .size = static_cast<std::uint64_t>(status.st_size),
          .mtime = since_epoch(status.st_mtim),
          .ctime = since_epoch(status.st_ctim)};
}

Stamp Stamp::at(int folder, const std::string& path) {
  const auto status = status_at(folder, path);
  return status ? of(*status) : Stamp{};
}

void File::note(const struct stat& status) {
  mode = git::mode_from(status.st_mode);
  links = static_cast<std::uint16_t>(std::min<nlink_t>(status.st_nlink, UINT16_MAX));
  permissions = static_cast<std::uint16_t>(status.st_mode & ALLPERMS);
  owner = status.st_uid;
  group = status.st_gid;
  content.stamp = Stamp::of(status);
}

const File* Snapshot::find(std::string_view path) const {
  const auto file = std::ranges::lower_bound(files, path, std::less<>(), &File::path);
  return file != files.end() && file->path == path ? &*file : nullptr;
}

std::span<const File> Snapshot::below(std::string_view folder) const {
  return git::starting_with(std::span(files), folder);
}

bool Snapshot::covers(const std::string& path) const {
  return find(path) != nullptr || !below(path + "/").empty();
}

Digest tree_id(std::span<const File> files) {
  return git::tree_id(
      files, [](const File& file) { return file.content.id; }, receipts::Algorithm::kSha256);
}

Difference compare(const Snapshot& before, const Snapshot& after) {
  Difference difference;
  compare_files(before, after, difference);
  std::vector<Change>& changes = difference.changes;
  for (const auto& [path, cause] : after.unreadable) {
    const bool existed = before.find(path) != nullptr || !before.below(path).empty();
    changes.push_back(
        {path.empty() ? "." : path, existed ? ChangeKind::kModified : ChangeKind::kAdded, cause});
  }
  // Outside the tree id, but git would obey the config and hooks of a planted repository.
  for (const std::string& path : after.git_entries) {
    if (!before.git_entries.contains(path)) changes.push_back({path, ChangeKind::kAdded});
  }
  for (const std::string& path : before.git_entries) {
    if (!after.git_entries.contains(path) && !is_unreadable(after, path))
      changes.push_back({path, ChangeKind::kDeleted});
  }
  std::ranges::sort(changes, {}, &Change::path);
  return difference;
}

}  // namespace verigate::runner
