#include "runner/clean/submodules.hpp"

#include <algorithm>

#include <re2/re2.h>

namespace verigate::runner {

std::vector<Submodule> submodules_of(const Part& part) {
  static const RE2 kPath(R"(submodule\.(.+)\.path)", RE2::Latin1);
  const auto find = [&](const std::string& path, git::Mode mode) {
    const auto entry = std::ranges::lower_bound(part.entries, path, {}, &git::Entry::path);
    return entry != part.entries.end() && entry->path == path && entry->mode == mode ? &*entry
                                                                                     : nullptr;
  };
  const git::Entry* list = find(".gitmodules", git::Mode::kFile);
  if (list == nullptr) list = find(".gitmodules", git::Mode::kExecutable);
  if (list == nullptr ||
      std::ranges::count(part.entries, git::Mode::kSubmodule, &git::Entry::mode) == 0)
    return {};
  const auto settings = part.repository.settings_in(list->id);
  std::map<std::string, std::string> names;
  for (const auto& [key, path] : settings) {
    std::string name;
    if (!RE2::FullMatch(key, kPath, &name) || find(path, git::Mode::kSubmodule) == nullptr)
      continue;
    const auto update = settings.find("submodule." + name + ".update");
    if (update == settings.end() || update->second != "none") names[path] = name;
  }
  std::vector<Submodule> found;
  found.reserve(names.size());
  for (const auto& [path, name] : names) found.push_back({path, name});
  return found;
}

std::vector<git::Location> origins_of(const Submodule& submodule, const Part& parent) {
  std::vector<git::Location> found;
  const auto add = [&](const std::optional<git::Location>& location) {
    if (location && std::ranges::count(found, location->git_dir, &git::Location::git_dir) == 0)
      found.push_back(*location);
  };
  // The name comes from the commit, and could lead to any repository on the machine.
  const bool is_safe = !submodule.name.starts_with('/') &&
                       ("/" + submodule.name + "/").find("/../") == std::string::npos;
  for (const git::Location& origin : parent.repository.origins()) {
    if (origin.root != origin.git_dir) add(git::locate_at(origin.root / submodule.path));
    if (is_safe) add(git::locate_bare(origin.git_dir / "modules" / submodule.name));
    if (is_safe) add(git::locate_bare(origin.common_dir / "modules" / submodule.name));
    // A linked worktree can borrow from the main one's.
    if (origin.common_dir.filename() == ".git")
      add(git::locate_at(origin.common_dir.parent_path() / submodule.path));
  }
  return found;
}

}  // namespace verigate::runner
