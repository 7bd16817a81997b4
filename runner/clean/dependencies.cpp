#include "runner/clean/dependencies.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/parallel.hpp"
#include "runner/fingerprint/folder_cursor.hpp"
#include "runner/fingerprint/timestamps.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kWorthCopyingInThreads = 1000;

/// Whether a covered file has the name of the path or of a folder above it, or a folder has a
/// file's.
bool is_in_the_way(const Items& covered, const std::string& path) {
  if (!path.ends_with('/') && find_item(covered, path + "/") != nullptr) return true;
  for (std::string above = without_slash(path); !above.empty();
       above = without_slash(std::string(folder_of(above)))) {
    if (find_item(covered, above) != nullptr) return true;
  }
  return false;
}

/// The path and all below it.
std::vector<std::string> paths_from(int from, const std::string& top, const Items& covered,
                                    const std::function<bool(const std::string&)>& filter) {
  // Where no covered file is, none can be in the way.
  const bool is_shared = find_item(covered, top) != nullptr;
  const auto is_wanted = [&](const std::string& path) {
    return filter(path) && !(is_shared && (is_in_the_way(covered, path) ||
                                           ("/" + path + "/").find("/.git/") != std::string::npos));
  };
  if (is_in_the_way(covered, top) || !is_wanted(top)) return {};
  std::vector<std::string> paths = top.ends_with('/')
                                       ? list_tree(from, top, SIZE_MAX, is_wanted).value()
                                       : std::vector<std::string>();
  paths.push_back(top);
  std::erase_if(paths, [&](const std::string& path) {
    return !is_wanted(path) || (is_shared && find_item(covered, path) != nullptr);
  });
  return paths;
}

/// Also drops what is no file, folder or symlink.
void note_origins(Items& items, const Imports& imports, const fs::path& seen_at) {
  std::vector<os::Fd> sources;
  sources.reserve(imports.sources.size());
  for (const Import& import : imports.sources)
    sources.push_back(open_folder(AT_FDCWD, import.from));
  const FileTime now = std::chrono::system_clock::now().time_since_epoch();
  for_each_range(
      items.size(), items.size() > kWorthCopyingInThreads, [&](std::size_t begin, std::size_t end) {
        FolderCursor cursor;
        for (Item& item : std::span(items).subspan(begin, end - begin)) {
          if (item.is_folder()) continue;
          const auto status = cursor.status(sources[item.from].get(), item.path);
          item.is_dependency = status && (S_ISREG(status->st_mode) || S_ISLNK(status->st_mode));
          if (!item.is_dependency) continue;
          const Stamp stamp = Stamp::of(*status);
          receipts::Hasher hasher;
          hasher.add(bytes_of(stamp));
          hasher.add(imports.sources[item.from].made_at.native()).add(seen_at.native());
          // A write in the same instant could leave the stamp as it is, so no later run may go by
          // it.
          if (!is_old_enough(stamp, now)) hasher.add(std::to_string(now.count()));
          item.origin = hasher.finish();
        }
      });
  std::erase_if(items, [](const Item& item) { return !item.is_dependency; });
}

std::string target_for(const std::string& path, const fs::path& target,
                       const Relocation& relocation) {
  if (relocation.from == relocation.to) return target;
  const fs::path place = (relocation.from / folder_of(path) / target).lexically_normal();
  return target.is_relative() && os::is_within(place, relocation.from) ? target
                                                                       : relocation.of_path(place);
}

void copy_file(int from, int root, Item& item, const Relocation& relocation, FileTime latest) {
  const std::string& path = item.path;
  struct stat status{};
  os::check(fstatat(from, path.c_str(), &status, AT_SYMLINK_NOFOLLOW), "inspect", path);
  if (S_ISLNK(status.st_mode)) {
    os::check(
        symlinkat(target_for(path, read_link(from, path), relocation).c_str(), root, path.c_str()),
        "copy", path);
  } else {
    const os::Fd source = open_regular(from, path);
    const os::Fd copy = os::open_at(root, path, O_WRONLY | O_CREAT | O_EXCL, kPrivateFile);
    relocation.copy(path, source, copy);
    os::check(fchmod(copy.get(), status.st_mode & ACCESSPERMS), "copy", path);
  }
  set_time(root, path.c_str(), std::min(Stamp::of(status).mtime, latest));
  item.content.stamp = Stamp::at(root, path);
}

void refuse_if_out_of_reach(const std::system_error& error, const std::string& path) {
  if (error.code() == std::errc::permission_denied)
    throw Failure(ExitCode::kRefused, "cannot read the dependency " + named(path),
                  "Make it readable, or leave it out with a '!' line under 'dependencies'.");
  if (error.code() == std::errc::no_such_file_or_directory)
    throw Failure(ExitCode::kRefused,
                  "the dependency " + named(path) + " went away while it was being copied",
                  "Let the build or the installation finish, and run again.");
}

}  // namespace

std::function<bool(const std::string&)> filter_of(const Import& import, const Imports& imports) {
  std::set<std::string> left_out;
  for (const fs::path& path : imports.left_out) {
    const std::string inside = path.lexically_relative(import.from);
    left_out.insert({inside, inside + "/"});
  }
  return [left_out, patterns = import.patterns](const std::string& path) {
    return !left_out.contains(path) && !(patterns && patterns->exclude(path));
  };
}

void add_dependencies(Items& items, const Imports& imports, const fs::path& seen_at) {
  Items added;
  for (std::uint32_t number = 0; number < imports.sources.size(); ++number) {
    const Import& import = imports.sources[number];
    const os::Fd from = open_folder(AT_FDCWD, import.from);
    const auto filter = filter_of(import, imports);
    std::set<std::string, std::less<>> replaced;
    for (const std::string& top : import.paths) replaced.insert(without_slash(top));
    std::erase_if(added, [&](const Item& item) {
      std::string_view path = item.path;
      for (path.remove_suffix(item.is_folder() ? 1 : 0); !replaced.contains(path);
           path = path.substr(0, path.rfind('/'))) {
        if (path.find('/') == std::string_view::npos) return false;
      }
      return true;
    });
    for (const std::string& top : import.paths) {
      for (std::string& path : paths_from(from.get(), top, items, filter))
        added.push_back({{.path = std::move(path)}, {}, /*is_dependency=*/true, false, number});
    }
  }
  if (added.empty()) return;
  std::ranges::sort(added, {}, &Item::path);
  note_origins(added, imports, seen_at);
  const auto count = std::ssize(items);
  items.reserve(items.size() + added.size());
  std::ranges::move(added, std::back_inserter(items));
  added = Items();
  std::ranges::inplace_merge(items, items.begin() + count, {}, &Item::path);
  add_folders(items);
}

void copy_dependencies(int root, Items& items, const Imports& imports, const fs::path& seen_at,
                       FileTime latest, const Progress& progress) {
  std::vector<os::Fd> sources;
  sources.reserve(imports.sources.size());
  for (const Import& import : imports.sources)
    sources.push_back(open_folder(AT_FDCWD, import.from));
  std::vector<Item*> missing;
  for (Item& item : items) {
    if (item.is_dependency && !item.is_folder() && !item.is_there) missing.push_back(&item);
  }
  for_each_slowly(
      missing.size(),
      [&](std::size_t i) {
        Item& item = *missing[i];
        try {
          copy_file(sources[item.from].get(), root, item,
                    {imports.sources[item.from].made_at, seen_at}, latest);
        } catch (const std::system_error& error) {
          refuse_if_out_of_reach(error, item.path);
          throw;
        }
      },
      [&](std::size_t done) {
        progress("copying dependencies: " + std::to_string(done) + " of " +
                 std::to_string(missing.size()) + " files");
      });
  // A folder, too, can be the target of a rule.
  for (const Item& item : items) {
    if (item.is_dependency && item.is_folder())
      set_time(root, item.path.c_str(),
               std::min(Stamp::at(sources[item.from].get(), item.path).mtime, latest));
  }
}

}  // namespace verigate::runner
