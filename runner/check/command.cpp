#include "runner/check/command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/isolation/outside_dependencies.hpp"
#include "runner/redaction/secret_finder.hpp"
#include "sandbox/download_caches.hpp"
#include "sandbox/variables.hpp"

namespace verigate::runner {
namespace {

/// As root, tar restores owners, which takes a capability.
constexpr std::pair kTarOptions = {"TAR_OPTIONS", "--no-same-owner"};

std::vector<std::string> words_of(const matrix::Command& command, const matrix::Check& check,
                                  const Environment& host, const fs::path& workspace) {
  const auto* line = std::get_if<matrix::ShellLine>(&command);
  if (line == nullptr) return std::get<matrix::Argv>(command);
  return runs_on_host(check) ? sandbox::shell_words(line->text, host, workspace)
                             : sandbox::shell_words_in_image(line->text);
}

std::vector<sandbox::Service> services_for(const matrix::Check& check, const Placement& placement,
                                           const fs::path& root, const Environment& host) {
  std::vector<sandbox::Service> services;
  for (const matrix::Service& wanted : check.services) {
    sandbox::Service service = {.argv = words_of(wanted.command, check, host, root),
                                .env = wanted.env,
                                .cwd = placement.service_cwds.at(services.size()),
                                .ready_port = wanted.ready_port.value_or(0),
                                .ready_timeout = wanted.ready_timeout,
                                .non_root = wanted.non_root};
    service.env["PWD"] = service.cwd;
    if (wanted.ready_command)
      service.ready_argv = words_of(*wanted.ready_command, check, host, root);
    services.push_back(std::move(service));
  }
  return services;
}

/// With only the variables that it asks for.
sandbox::Command as_requested(const matrix::Check& check, const Placement& placement,
                              const fs::path& root, const Environment& host) {
  return {.argv = words_of(check.command, check, host, root),
          .env = requested_environment(check, host),
          .cwd = placement.cwd,
          .timeout = check.timeout,
          .services = services_for(check, placement, root, host),
          .non_root = check.non_root};
}

bool is_ours(const fs::path& path) {
  const auto status = status_at(AT_FDCWD, path);
  return status && status->st_uid == geteuid();
}

/// Tells git what it cannot find by itself, such as the index of the commit that a hook is for.
void point_to_repository(const git::Location& location, bool has_mounts, Environment& env) {
  if (!has_mounts && location.index_file != location.git_dir / "index")
    env.emplace("GIT_INDEX_FILE", location.index_file);
  const auto found = git::locate_at(location.root);
  if (!found || found->git_dir != location.git_dir)
    env.insert({{"GIT_DIR", location.git_dir}, {"GIT_WORK_TREE", location.root}});
}

/// Git refuses another user's repository, which whoever runs its checks has chosen to trust.
void trust_repositories(const Baseline& baseline, bool as_ourselves, Environment& env) {
  int count = 0;
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    const git::Location& location = repository->location;
    if (as_ourselves && is_ours(location.root) && is_ours(location.root / ".git") &&
        is_ours(location.git_dir))
      continue;
    env["GIT_CONFIG_KEY_" + std::to_string(count)] = "safe.directory";
    env["GIT_CONFIG_VALUE_" + std::to_string(count)] = location.root;
    env["GIT_CONFIG_COUNT"] = std::to_string(++count);
  }
}

void keep_shared_stores(const Workspace& workspace, const Isolation& isolation, Environment& env) {
  // pnpm cannot link from its store into a sandbox. It would choose another, and empty
  // node_modules.
  if (const auto store = pnpm_store_of(workspace, isolation.baseline().snapshot))
    env.insert({{"npm_config_store_dir", *store}, {"pnpm_config_store_dir", *store}});
}

void settle_on_host(const matrix::Check& check, const Project& project, const Isolation& isolation,
                    const Environment& host, Environment& env) {
  const bool confined = isolation.confined();
  env.emplace("TMPDIR", confined || !host.contains("TMPDIR") ? "/tmp" : host.at("TMPDIR"));
  // Many tools fail without a home, which a service account may not have.
  const auto home = sandbox::home_of(host);
  std::error_code absent;
  const bool has_home = home && *home != "/" && fs::is_directory(*home, absent);
  if (!check.env.contains("HOME") && (has_home || confined))
    env["HOME"] = has_home ? *home : "/tmp";
  if (confined && !check.is_step) keep_shared_stores(project.workspace, isolation, env);
  if (confined && geteuid() == 0) env.emplace(kTarOptions);
}

void settle_in_image(const sandbox::Image& image, Environment& env) {
  env.insert({{"HOME", sandbox::kContainerHome}, {"TMPDIR", "/tmp"}});
  env.insert(image.env.begin(), image.env.end());
  env.insert(
      {{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, kTarOptions});
}

}  // namespace

std::set<std::string> names_to_pass(const matrix::Check& check, const Environment& host) {
  std::set<std::string> names = sandbox::expand_names(check.pass_env, host);
  if (names == check.pass_env) return names;
  const SecretFinder tokens({}, {});
  std::erase_if(names, [&](const std::string& name) {
    return !check.pass_env.contains(name) && !tokens.find(host.at(name)).empty();
  });
  return names;
}

Environment requested_environment(const matrix::Check& check, const Environment& host) {
  const bool on_host = runs_on_host(check);
  Environment env = check.env;
  const std::set<std::string> listed = names_to_pass(check, host);
  env.merge(on_host ? sandbox::allowlisted(host, listed)
                    : sandbox::allowlisted_for_image(host, listed));
  for (const auto& [name, value] :
       check.is_step ? sandbox::installer_variables(host) : Environment()) {
    if (on_host || !value.starts_with('/')) env.emplace(name, value);
  }
  return env;
}

sandbox::Command command_for(const matrix::Check& check, const Project& project,
                             const Isolation& isolation, const Environment& variables) {
  const Environment host = variables_for(project.workspace, variables);
  sandbox::Command command =
      as_requested(check, project.placements.at(check.name), project.workspace.root, host);
  const bool on_host = runs_on_host(check);
  Environment& env = command.env;
  env["PWD"] = command.cwd;
  for (const char* name : {"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
                           "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}) {
    if (host.contains(name) && network_of(check, project.matrix) == matrix::NetworkMode::kAllowed)
      env.emplace(name, host.at(name));
  }
  on_host ? settle_on_host(check, project, isolation, host, env)
          : settle_in_image(project.images.at(check.image), env);
  if (project.workspace.repository)
    point_to_repository(*project.workspace.repository, isolation.protects_workspace(), env);
  if (!env.contains("GIT_CONFIG_COUNT"))
    trust_repositories(isolation.baseline(), /*as_ourselves=*/on_host && !check.non_root, env);
  // `git status` would rewrite the real index, which counts as a change if we cannot parse it.
  if (!isolation.protects_workspace() || !on_host) env.emplace("GIT_OPTIONAL_LOCKS", "0");
  return command;
}

std::vector<sandbox::Command> programs_of(const sandbox::Command& command) {
  std::vector<sandbox::Command> all = {command};
  for (const sandbox::Service& service : command.services) {
    sandbox::Command& own =
        all.emplace_back(sandbox::Command{service.argv, service.env, service.cwd});
    own.argv.insert(own.argv.end(), service.ready_argv.begin(), service.ready_argv.end());
    own.env.insert(command.env.begin(), command.env.end());
  }
  return all;
}

std::vector<sandbox::Command> programs_of(const matrix::Check& check, const Workspace& real,
                                          const Environment& host) {
  Placement placement = {from_matrix_folder(check.cwd, real)};
  for (const matrix::Service& service : check.services)
    placement.service_cwds.push_back(from_matrix_folder(service.cwd, real));
  return programs_of(as_requested(check, placement, real.root, host));
}

std::vector<std::pair<std::string, const matrix::Command*>> commands_of(
    const matrix::Check& check) {
  std::vector<std::pair<std::string, const matrix::Command*>> all = {
      {check.name.empty() ? "command" : "command of " + title_of(check), &check.command}};
  for (const matrix::Service& service : check.services) {
    all.emplace_back("command of service " + named(service.name), &service.command);
    if (service.ready_command)
      all.emplace_back("'ready' command of service " + named(service.name),
                       &*service.ready_command);
  }
  return all;
}

std::string title_of(const matrix::Check& check) {
  return (check.is_step ? "set-up step " : "check ") + named(check.name);
}

std::string command_text(const matrix::Command& command) {
  if (const auto* line = std::get_if<matrix::ShellLine>(&command)) {
    return line->text.substr(0, line->text.find_last_not_of('\n') + 1);
  }
  std::vector<std::string> words = std::get<matrix::Argv>(command);
  for (std::string& word : words) word = receipts::shell_word(word);
  return receipts::join(words, " ");
}

}  // namespace verigate::runner
