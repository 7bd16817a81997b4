#include "sandbox/foreign_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "sandbox/native/id_maps.hpp"
#include "sandbox/os/fd.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

// The copies are made anew for each command.
constexpr std::size_t kMostEntries = 50'000;
constexpr std::size_t kMostFiles = 5'000;
constexpr off_t kMostBytes = 32 << 20;

struct Entry {
  std::string path;
  struct stat status{};
};

std::vector<os::FolderEntry> list_if_possible(const fs::path& path) {
  const os::Fd folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  try {
    return folder ? os::list_folder(folder.get()) : std::vector<os::FolderEntry>();
  } catch (const std::system_error&) {
    return {};
  }
}

/// Level by level, starting with `top` itself, whose path is empty.
std::vector<Entry> nearest_entries(const fs::path& top, std::size_t most,
                                   const std::function<bool(const std::string&)>& enters) {
  std::vector<Entry> found(1);
  if (lstat(top.c_str(), &found[0].status) != 0) return {};
  for (std::size_t i = 0; i < found.size() && found.size() <= most; ++i) {
    const fs::path folder = found[i].path;
    if (!S_ISDIR(found[i].status.st_mode) || (i > 0 && !enters(folder))) continue;
    for (const os::FolderEntry& listed : list_if_possible(top / folder)) {
      if (found.size() > most) break;
      Entry entry = {.path = folder / listed.name};
      if (lstat((top / entry.path).c_str(), &entry.status) == 0) found.push_back(std::move(entry));
    }
  }
  return found;
}

bool is_foreign(const Entry& entry, const KnownIds& ids) {
  return !ids.has(entry.status.st_uid, entry.status.st_gid);
}

/// In a sandbox, root has no power over the files of users that it does not act for.
bool is_writable(const fs::path& top, const Entry& entry, const KnownIds& ids) {
  const mode_t mode = entry.status.st_mode;
  if (S_ISLNK(mode)) return ids.has_user(entry.status.st_uid);
  if (geteuid() != 0)
    return access((entry.path.empty() ? top : top / entry.path).c_str(), W_OK) == 0;
  return (mode & (ids.has_user(entry.status.st_uid) ? S_IWUSR : S_IWOTH)) != 0;
}

void add_with_parents(std::string path, std::set<std::string>& paths) {
  while (!path.empty() && paths.insert(path).second) path = fs::path(path).parent_path();
}

}  // namespace

KnownIds::KnownIds(const Policy& policy) {
  const IdMaps maps = plan_id_maps(policy);
  users_ = ranges_in(maps.users);
  groups_ = ranges_in(maps.groups);
}

std::vector<KnownIds::Range> KnownIds::ranges_in(const std::string& map) {
  std::vector<Range> ranges;
  for (const std::string& line : os::split(map, '\n')) {
    const std::vector<std::string> fields = os::split(line, ' ');
    ranges.push_back({std::stoull(fields.at(0)), std::stoull(fields.at(2))});
  }
  return ranges;
}

bool KnownIds::has(const std::vector<Range>& ranges, unsigned id) {
  return std::ranges::any_of(
      ranges, [&](Range range) { return id >= range.first && id < range.first + range.count; });
}

bool KnownIds::are_all() const {
  const auto is_whole = [](Range range) {
    return range.count == std::numeric_limits<uid_t>::max();
  };
  return std::ranges::any_of(users_, is_whole) && std::ranges::any_of(groups_, is_whole);
}

bool has_foreign_files(const fs::path& path, const KnownIds& ids, std::size_t most) {
  if (ids.are_all()) return false;
  // A store's shards, such as objects/3f, would use up the look.
  const auto is_no_shard = [](const std::string& folder) {
    const std::string name = fs::path(folder).filename();
    return name.size() != 2 || name.find_first_not_of("0123456789abcdef") != std::string::npos;
  };
  return std::ranges::any_of(nearest_entries(path, most, is_no_shard), [&](const Entry& entry) {
    return is_foreign(entry, ids) && is_writable(path, entry, ids);
  });
}

std::vector<std::string> foreign_files(const PathRule& rule, const Rules& rules,
                                       const KnownIds& ids) {
  const fs::path& top = rule.source.empty() ? rule.path : rule.source;
  const auto has_no_rule = [&](const std::string& path) {
    return !rules.contains(rule.path / path);
  };
  std::set<std::string> paths;
  std::size_t files = 0;
  off_t bytes = 0;
  for (const Entry& entry : nearest_entries(top, kMostEntries, has_no_rule)) {
    if (!is_foreign(entry, ids) || !has_no_rule(entry.path)) continue;
    if (!S_ISDIR(entry.status.st_mode)) {
      const bool fits = files < kMostFiles && bytes + entry.status.st_size <= kMostBytes;
      if (!fits || !is_writable(top, entry, ids)) continue;
      ++files;
      bytes += entry.status.st_size;
    }
    add_with_parents(entry.path, paths);
  }
  return {paths.begin(), paths.end()};
}

}  // namespace verigate::sandbox
