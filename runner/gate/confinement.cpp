#include "runner/gate/confinement.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "matrix/values.hpp"
#include "runner/store/files.hpp"
#include "sandbox/default_policy.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

using sandbox::Access;
using sandbox::PathRule;

/// Root with no capabilities could not write to another user's checkout, as it can outside.
std::optional<sandbox::Owners> owners_to_act_for(const Workspace& workspace, const Survey& survey) {
  if (geteuid() != 0) return std::nullopt;
  sandbox::Owners owners;
  const auto add = [&](uid_t user, gid_t group) {
    owners.users.insert(user);
    owners.groups.insert(group);
  };
  for (const File& file : survey.baseline.files) add(file.owner, file.group);
  std::vector<fs::path> folders = {workspace.root};
  for (const git::Repository* repository : survey.coverage.repositories())
    folders.push_back(repository->location.git_dir);
  for (const fs::path& folder : folders) {
    if (const auto status = status_at(AT_FDCWD, folder)) add(status->st_uid, status->st_gid);
  }
  return owners.users == std::set<uid_t>{0} ? std::nullopt : std::optional(owners);
}

std::string name_of(Access access) {
  constexpr std::array kNames = {"writable", "throwaway", "read-only", "private", "hidden"};
  return kNames.at(static_cast<std::size_t>(access));
}

}  // namespace

Confinement::Confinement(const Project& project, const Survey& survey,
                         const std::optional<fs::path>& key_file, const Environment& env)
    : project_(project), survey_(survey), home_(sandbox::home_of(env)) {
  const Workspace& workspace = project.workspace;
  const bool online = project.matrix.profile == matrix::Profile::kDevelopment;
  base_ = sandbox::default_policy(
      workspace.root, env, online ? sandbox::Network::kHost : sandbox::Network::kLoopbackOnly);
  base_.act_for = owners_to_act_for(workspace, survey);
  protect_git();
  if (workspace.relative(project.results))
    protections_.push_back({project.results, Access::kReadOnly});
  for (const auto& secret : {workspace.state, key_file}) {
    if (const auto real = secret ? os::real_path(*secret) : std::nullopt)
      protections_.push_back({*real, Access::kHidden});
  }
}

void Confinement::protect_git() {
  const Workspace& workspace = project_.workspace;
  std::set<fs::path> folders;
  for (const std::string& entry : survey_.baseline.git_entries) {
    const fs::path path = workspace.root / entry;
    if (fs::is_directory(fs::symlink_status(path))) {
      folders.insert(path);
    } else {
      protections_.push_back({path, Access::kReadOnly});
    }
  }
  for (const git::Repository* repository : survey_.coverage.repositories()) {
    folders.insert({repository->location.common_dir, repository->location.git_dir});
    // Tracked hooks are covered by the fingerprint. Ignored ones, such as husky's, are not.
    const auto& hooks = repository->settings.hooks_path;
    const auto inside = hooks ? workspace.relative(*hooks) : std::nullopt;
    if (hooks && inside && survey_.baseline.below(*inside + "/").empty()) folders.insert(*hooks);
    for (const fs::path& store : git::alternates_of(repository->location)) {
      if (store.filename() == "objects") sandbox::add_rule(base_, store, Access::kReadOnly);
    }
  }
  fs::path outer;
  for (const fs::path& folder : folders) {
    if (os::is_within(folder, outer) && !os::is_within(workspace.root, outer)) continue;
    protections_.push_back({folder, Access::kThrowaway});
    outer = folder;
  }
}

sandbox::Policy Confinement::policy(const std::vector<PathRule>& extra) const {
  sandbox::Policy policy = base_;
  policy.paths.insert(policy.paths.end(), extra.begin(), extra.end());
  policy.paths.insert(policy.paths.end(), protections_.begin(), protections_.end());
  return policy;
}

std::set<std::string> Confinement::protected_paths() const {
  std::set<std::string> paths;
  for (const PathRule& rule : protections_) {
    const auto inside = project_.workspace.relative(rule.path);
    const bool is_git_pointer = rule.access == Access::kReadOnly && rule.path.filename() == ".git";
    if (inside && !is_git_pointer) paths.insert(*inside);
  }
  return paths;
}

receipts::PolicyRecord Confinement::record() const {
  const matrix::Matrix& matrix = project_.matrix;
  receipts::PolicyRecord record = {
      .profile = std::string(matrix::name_of(matrix.profile)),
      .network = base_.network == sandbox::Network::kHost ? "allowed" : "blocked",
      .workspace = std::string(matrix::name_of(matrix.workspace)),
      .ignore = built_in_ignores(),
      .ignore_files = survey_.coverage.outside_files};
  record.ignore.insert(record.ignore.end(), matrix.ignore.begin(), matrix.ignore.end());
  const auto shorten = [&](const fs::path& path) -> std::string {
    const fs::path& root = project_.workspace.root;
    if (os::is_within(path, root)) return "." + path.native().substr(root.native().size());
    if (home_ && *home_ != "/" && os::is_within(path, *home_))
      return "~" + path.native().substr(home_->native().size());
    return path;
  };
  for (const PathRule& rule : policy().paths)
    record.paths[shorten(rule.path)] = name_of(rule.access);
  return record;
}

}  // namespace verigate::runner
