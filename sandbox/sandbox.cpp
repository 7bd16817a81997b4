#include "sandbox/sandbox.hpp"

#include "sandbox/default_policy.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/variables.hpp"

namespace verigate::sandbox {

namespace fs = std::filesystem;

Policy starting_policy(Profile profile, const fs::path& workspace, const Environment& host) {
  const Network network =
      profile == Profile::kFiltered ? Network::kFiltered : Network::kLoopbackOnly;
  Policy policy = default_policy(fs::canonical(workspace), host,
                                 profile == Profile::kDevelopment ? Network::kHost : network);
  // A hook planted here would run outside the sandbox.
  if (const fs::path git = fs::canonical(workspace) / ".git"; fs::exists(git)) {
    policy.paths.push_back({.path = git,
                            .access = fs::is_directory(fs::symlink_status(git)) ? Access::kThrowaway
                                                                                : Access::kReadOnly,
                            .best_effort = true});
  }
  return policy;
}

Sandbox::Sandbox(const fs::path& workspace, Policy policy)
    : workspace_(fs::canonical(workspace)),
      policy_(std::move(policy)),
      env_(allowlisted(current_environment(), {})) {
  for (const BackendKind& kind : backends()) {
    if (!kind.automatic) continue;
    backend_ = kind.make(landlock_abi());
    if (backend_->run({}, {}, {}).succeeded()) return;
  }
}

Outcome Sandbox::run(std::vector<std::string> argv, const Call& call) const {
  const fs::path cwd = workspace_ / call.cwd.value_or(".");
  if (argv.empty())
    return {.kind = Outcome::Kind::kNotStarted, .detail = "the command has no words"};
  Command command = {.argv = std::move(argv),
                     .env = call.env,
                     .cwd = os::real_path(cwd).value_or(cwd),
                     .timeout = call.timeout,
                     .output = call.on_errors ? Output::kSeparate : Output::kMerged};
  command.env.insert(env_.begin(), env_.end());
  Policy policy = policy_;
  if (call.adjust) call.adjust(policy);
  Observer observer = {.cancelled = [&] { return call.stop.stop_requested(); }};
  if (call.on_output) observer.on_output = call.on_output;
  if (call.on_errors) observer.on_errors = call.on_errors;
  return backend_->run(policy, command, observer);
}

Outcome Sandbox::run_shell(const std::string& line, const Call& call) const {
  return run(shell_words(line, env_, workspace_), call);
}

}  // namespace verigate::sandbox
