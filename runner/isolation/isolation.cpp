#include "runner/isolation/isolation.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/isolation/images.hpp"
#include "runner/isolation/moved_backend.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner {
namespace {

void refuse_unreachable_limit(const matrix::Check& check) {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0 ||
      check.limits.open_files.value_or(0) <= files.rlim_max)
    return;
  throw Failure(ExitCode::kNoIsolation,
                "'open-files' asks for " + std::to_string(*check.limits.open_files) +
                    ", and this host allows " + std::to_string(files.rlim_max),
                "Ask for fewer, or raise the hard limit (ulimit -Hn).");
}

/// Creates missing `writable` folders, such as a cache on its first run.
void create_writable_folders(const matrix::Check& check, const Project& project) {
  const bool isolated = project.matrix.workspace == matrix::WorkspaceMode::kIsolated;
  for (const os::Resolved& writable : project.placements.at(check.name).paths.writable) {
    const bool needless = project.workspace.relative(writable.path)
                              ? isolated || !is_read_only(check, project.matrix)
                              : !runs_on_host(check);
    try {
      if (!needless && !status_at(AT_FDCWD, writable.path))
        make_folders(AT_FDCWD, writable.path.native(), kOrdinaryFolder);
    } catch (const std::system_error& error) {
      throw Failure(ExitCode::kRefused,
                    "cannot create " + named(writable.path) + ": " + error.code().message(),
                    "Create it yourself, or remove it from 'writable'.");
    }
  }
}

std::map<std::string, bool> by_name(const std::set<sandbox::Guarantee>& enforced) {
  std::map<std::string, bool> all;
  const auto& names = sandbox::guarantee_names();
  for (std::size_t i = 0; i < names.size(); ++i)
    all.emplace(names[i], enforced.contains(static_cast<sandbox::Guarantee>(i)));
  return all;
}

}  // namespace

Isolation::Isolation(const Project& project, const Baseline& baseline,
                     const std::vector<const matrix::Check*>& checks,
                     const std::optional<fs::path>& key_file, const Environment& env,
                     BackendChoice& choice, Console& console)
    : project_(project),
      baseline_(baseline),
      view_(project.matrix.workspace == matrix::WorkspaceMode::kIsolated
                ? std::make_optional<IsolatedView>(project.workspace, baseline)
                : std::nullopt),
      policies_(project, baseline, key_file, env) {
  const sandbox::Policy usual = policies_.policy();
  choose_backends(checks, with_layer_place(usual), env, choice, console);
  guarantees_ = (on_host_ ? on_host_ : in_container_)->guarantees(usual);
  for (const matrix::Check* check : checks) {
    const auto own = backend_for(*check).guarantees(policies_.without_paths(*check));
    std::erase_if(guarantees_, [&](sandbox::Guarantee one) { return !own.contains(one); });
  }
  policies_.set_mounts(protects_workspace());
  if (!on_host_) policies_.set_all_contained();
  if (const auto& original = project.workspace.original; original && original->gives_way) {
    // Its dependencies were left naming the real tree.
    if (!protects_workspace())
      throw no_isolation("mounts worked in a trial, and not for this checkout");
    for (auto* backend : {&on_host_, &in_container_}) {
      if (*backend) *backend = showing_in_place(std::move(*backend), project.workspace, baseline);
    }
  }
  std::vector<const matrix::Check*> host_checks;
  for (const matrix::Check* check : checks)
    runs_on_host(*check) ? host_checks.push_back(check)
                         : refuse_obstacles_in_container(*check, console);
  refuse_obstacles(host_checks, console);
  if (protects_workspace()) policies_.show_index_being_committed();
  if (view_) prepare_view(console);
}

void Isolation::choose_backends(const std::vector<const matrix::Check*>& checks,
                                sandbox::Policy trial, const Environment& env,
                                BackendChoice& choice, Console& console) {
  bool needs_host = checks.empty();
  for (const matrix::Check* check : checks) {
    upstream_of(check->network, env);  // Refuses an unusable proxy before any check runs.
    policies_.look_up_servers(*check);
    create_writable_folders(*check, project_);
    if (!runs_on_host(*check)) {
      if (!in_container_) in_container_ = sandbox::make_container_backend();
      continue;
    }
    // The trial's sandbox is kept for the first check, if it suits that.
    if (!std::exchange(needs_host, true)) trial.non_root = policies_.without_paths(*check).non_root;
    refuse_unreachable_limit(*check);
    trial.user_namespaces = trial.user_namespaces || check->allow_user_namespaces;
    if (!claim_ && wants_cgroup(*check)) claim_.emplace();
  }
  if (needs_host) on_host_ = choice.settle(trial, console);
}

const sandbox::Backend& Isolation::backend_for(const matrix::Check& check) const {
  return runs_on_host(check) ? *on_host_ : *in_container_;
}

Failure CheckSandbox::refusal(const std::string& detail) const {
  return policy.image ? no_container(detail) : no_isolation(detail);
}

void CheckSandbox::describe(const matrix::Check& check, receipts::CheckRecord& record) const {
  record.backend = backend.name();
  record.guarantees = by_name(backend.guarantees(policy));
  if (const auto& image = policy.image)
    record.image = {check.image, image->id, image->podman ? "podman" : "docker"};
}

CheckSandbox Isolation::sandbox_for(const matrix::Check& check, const Snapshot& files) const {
  return {backend_for(check), with_layer_place(policies_.policy_for(check, files)),
          is_read_only(check, project_.matrix)};
}

/// No setting opens the state folder to a check.
sandbox::Policy Isolation::with_layer_place(sandbox::Policy policy) const {
  policy.layer_place = project_.workspace.state.value_or("");
  return policy;
}

Guard Isolation::make_guard(Progress progress) const {
  return {project_.workspace,
          baseline_,
          view_ ? std::optional(view_->tree()) : std::nullopt,
          {.real_files = project_.matrix.workspace != matrix::WorkspaceMode::kInPlace,
           .git_state = protects_workspace()},
          std::move(progress)};
}

void Isolation::refuse_obstacles(const std::vector<const matrix::Check*>& checks,
                                 Console& console) const {
  if (protects_workspace()) return;
  const std::string remedy = " Or get the namespaces sandbox: see 'verigate doctor'.";
  const std::string sandbox =
      confined() ? "the " + std::string(on_host_->name()) + " sandbox" : "a run with no sandbox";
  if (view_ || std::ranges::any_of(checks, [&](const matrix::Check* check) {
        return is_read_only(*check, project_.matrix);
      })) {
    throw Failure(ExitCode::kNoIsolation,
                  "an isolated or read-only workspace needs a sandbox with mounts, and " + sandbox +
                      " has none",
                  "Use 'workspace: in-place'." + remedy);
  }
  std::set<std::string> exposed;
  for (const matrix::Check* check : checks) {
    const sandbox::Policy policy = policies_.policy_for(*check, baseline_.snapshot);
    for (const sandbox::Obstacle& obstacle : on_host_->obstacles(policy)) {
      const std::string path =
          obstacle.path.empty() ? "" : ": " + named(for_display(obstacle.path));
      if (policies_.is_key(obstacle.path)) {
        throw Failure(
            ExitCode::kRefused,
            receipts::join({sandbox, " cannot hide the gate's key or state from checks", path}, ""),
            "Keep it outside the workspace and all 'writable' paths, by --key-file or "
            "XDG_STATE_HOME.");
      }
      if (!obstacle.best_effort)
        throw Failure(
            ExitCode::kNoIsolation,
            receipts::join({sandbox, " cannot serve, because ", obstacle.cause, path}, ""),
            "Drop that setting." + remedy);
      if (!sandbox::shows_host(access_of(policy, obstacle.path)))
        exposed.insert(for_display(obstacle.path));
    }
  }
  if (exposed.empty()) return;
  console.warn(sandbox + " cannot hide " + named(*exposed.begin()) +
               (exposed.size() > 1 ? " and " + std::to_string(exposed.size() - 1) + " more" : "") +
               ", which may hold secrets");
}

void Isolation::refuse_obstacles_in_container(const matrix::Check& check, Console& console) const {
  if (const auto found = in_container_->obstacles(policies_.without_paths(check)); !found.empty())
    throw Failure(
        ExitCode::kNoIsolation,
        "a container cannot serve " + named(check.name) + ", because " + found.front().cause,
        "Change that setting, or give the check \"image: ''\" to run it on the host.");
  const CheckPaths& paths = project_.placements.at(check.name).paths;
  for (const auto* list : {&paths.readable, &paths.writable}) {
    for (const os::Resolved& given : *list) {
      if (policies_.is_of_repository(given.path)) continue;
      return console.warn(named(check.name) + " runs in an image, so it cannot have " +
                          named(for_display(given.path)) + ", which is outside the workspace");
    }
  }
}

/// Uses an overlay if one can be mounted here, which only trying tells.
void Isolation::prepare_view(Console& console) {
  policies_.set_view(view_->view());
  const sandbox::Policy policy = with_layer_place(policies_.policy());
  if (!in_container_ && view_->suits_overlay(sandbox::KnownIds(policy)) &&
      on_host_->rehearse(policy).succeeded())
    return;
  console.print(
      "An overlay cannot serve here, so the checks get a private copy of the workspace.\n");
  view_->become_copy(policies_.protected_paths(), console.progress());
  policies_.set_view(view_->view());
}

void Isolation::describe(receipts::RunRecord& record, const Environment& env) const {
  record.policy = policies_.record();
  if (!confined()) record.policy.network = "allowed";
  // A container gives no less than a backend on the host, Landlock aside.
  record.sandbox = {.backend = std::string((on_host_ ? on_host_ : in_container_)->name()),
                    .guarantees = by_name(guarantees_)};
  if (guarantees_.contains(sandbox::Guarantee::kLandlock))
    record.sandbox.landlock_abi = usable_landlock_abi(env);
}

}  // namespace verigate::runner
