#include "runner/isolation/workspace_rules.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runner/base/files.hpp"
#include "runner/git/state.hpp"
#include "sandbox/clean_config.hpp"
#include "sandbox/credentials.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner {

using sandbox::Access;
using sandbox::PathRule;

std::optional<sandbox::Owners> owners_to_act_for(const Workspace& workspace,
                                                 const Baseline& baseline) {
  if (geteuid() != 0) return std::nullopt;
  sandbox::Owners owners;
  const auto add = [&](uid_t user, gid_t group) {
    owners.users.insert(user);
    owners.groups.insert(group);
  };
  const auto add_path = [&](const std::string& path) {
    if (const auto status = status_at(baseline.root.get(), path))
      add(status->st_uid, status->st_gid);
  };
  for (const File& file : baseline.snapshot.files) add(file.owner, file.group);
  add_path(workspace.root);
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    add_path(repository->location.git_dir);
    if (workspace.original)
      std::ranges::for_each(git::alternates_of(repository->location), add_path);
  }
  constexpr std::size_t kSampled = 1000;
  const std::span ignored(baseline.snapshot.ignored_files);
  std::ranges::for_each(ignored.first(std::min(ignored.size(), kSampled)), add_path);
  std::ranges::for_each(baseline.snapshot.ignored_folders, add_path);
  return owners.users == std::set<uid_t>{0} ? std::nullopt : std::optional(owners);
}

std::vector<PathRule> git_rules(const Workspace& workspace, const Baseline& baseline) {
  std::set<fs::path> places;
  for (const std::string& entry : baseline.snapshot.git_entries)
    places.insert(workspace.root / entry);
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    places.insert({repository->location.common_dir, repository->location.git_dir});
    // Tracked hooks are covered by the fingerprint. Ignored ones, such as husky's, are not.
    for (const fs::path& place : git::hook_places(*repository)) {
      const auto inside = workspace.relative(place);
      if (inside && !baseline.snapshot.covers(*inside)) places.insert(place);
    }
  }
  std::vector<PathRule> rules;
  fs::path outer;
  for (const fs::path& place : places) {
    const auto status = status_at(AT_FDCWD, place);
    if (!status || (os::is_within(place, outer) && !os::is_within(workspace.root, outer))) continue;
    // If the backend cannot protect git's files, Guard detects changes to them.
    rules.push_back({.path = place,
                     .access = S_ISDIR(status->st_mode) ? Access::kThrowaway : Access::kReadOnly,
                     .best_effort = true});
    outer = place;
  }
  return rules;
}

void hide_workspace_secrets(sandbox::Policy& policy, const Workspace& workspace,
                            const Baseline& baseline, const Environment& env) {
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    const git::Location& location = repository->location;
    sandbox::show_git_config(policy, location.common_dir / "config", env);
    sandbox::show_git_config(policy, location.git_dir / "config.worktree", env);
  }
  std::set<fs::path> secrets = find_secret_files(baseline, workspace.root);
  for (const fs::path& credential : sandbox::credential_paths(env)) {
    if (workspace.relative(credential)) secrets.insert(credential);
  }
  for (const fs::path& secret : secrets)
    policy.paths.push_back(
        {.path = secret, .access = Access::kHidden, .optional = true, .best_effort = true});
  std::erase_if(policy.paths, [&](const PathRule& rule) {
    const auto inside =
        sandbox::shows_host(rule.access) ? std::nullopt : workspace.relative(rule.path);
    return inside && baseline.snapshot.covers(*inside);
  });
}

}  // namespace verigate::runner
