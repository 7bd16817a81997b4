#include "runner/isolation/step_rules.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <system_error>

#include "runner/base/files.hpp"
#include "sandbox/download_caches.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner {
namespace {

void open_around(sandbox::Policy& policy, const fs::path& folder,
                 const std::set<fs::path>& kept_shut) {
  if (kept_shut.contains(folder)) return;
  if (std::ranges::none_of(kept_shut,
                           [&](const fs::path& path) { return os::is_within(path, folder); }))
    return sandbox::allow_writing(policy, folder);
  std::error_code unlisted;
  for (const auto& entry : fs::directory_iterator(folder, unlisted)) {
    if (!entry.is_symlink(unlisted) && entry.is_directory(unlisted))
      open_around(policy, entry.path(), kept_shut);
  }
}

}  // namespace

MissingCaches::MissingCaches(const Environment& env, const fs::path& real_root) {
  for (const fs::path& cache : sandbox::download_caches(env)) {
    const auto resolved = os::follow(cache);
    if (!resolved || os::is_within(resolved->path, real_root)) continue;
    fs::path path;
    for (const fs::path& name : resolved->path) {
      path /= name;
      try {
        if (status_at(AT_FDCWD, path)) continue;
        make_folders(AT_FDCWD, path.native(), kOrdinaryFolder);
        made_.push_back(path);
      } catch (const std::system_error&) {
        break;  // The tool could not have made it either.
      }
    }
  }
}

MissingCaches::~MissingCaches() {
  for (const fs::path& path : std::views::reverse(made_)) rmdir(path.c_str());
}

void open_caches(sandbox::Policy& policy, const Environment& env, const std::set<fs::path>& closed,
                 bool has_mounts) {
  std::set<fs::path> kept_shut = has_mounts ? std::set<fs::path>() : closed;
  for (const sandbox::PathRule& rule : policy.paths) {
    if (!has_mounts && !sandbox::shows_host(rule.access)) kept_shut.insert(rule.path);
  }
  for (const fs::path& cache : sandbox::download_caches(env)) {
    const auto resolved = os::resolve(cache);
    if (!resolved) continue;
    // A variable may name all of /tmp or of the home, or a place in the workspace.
    const auto is_more_than_a_cache = [&](const sandbox::PathRule& rule) {
      const auto is_passed = [&](const auto& link) { return os::is_within(link.first, rule.path); };
      if (rule.access == sandbox::Access::kWritable)
        return os::is_within(resolved->path, rule.path) ||
               std::ranges::any_of(resolved->links, is_passed);
      return rule.access == sandbox::Access::kPrivate && os::is_within(rule.path, resolved->path);
    };
    if (std::ranges::any_of(policy.paths, is_more_than_a_cache)) continue;
    sandbox::keep_links(*resolved, policy);
    open_around(policy, resolved->path, kept_shut);
  }
}

}  // namespace verigate::runner
