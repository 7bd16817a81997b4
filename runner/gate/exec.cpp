#include "runner/gate/exec.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "matrix/values.hpp"
#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/command.hpp"
#include "runner/check/failure_hints.hpp"
#include "runner/gate/preconditions.hpp"
#include "runner/gate/screening.hpp"
#include "runner/isolation/isolation.hpp"
#include "runner/output/relay.hpp"
#include "runner/store/keys.hpp"
#include "runner/store/results.hpp"
#include "runner/workspace/rescue.hpp"

namespace verigate::runner {
namespace {

using Kind = sandbox::Outcome::Kind;

// As env and timeout have them.
constexpr int kTimedOut = 124;
constexpr int kNotFound = 127;
constexpr int kSignalled = static_cast<int>(ExitCode::kSignalled);

matrix::Check check_for(const ExecRequest& request, const Selection& selection,
                        const matrix::Matrix& matrix, bool interactive) {
  matrix::Check check = request.as
                            ? *std::ranges::find(matrix.checks, *request.as, &matrix::Check::name)
                            : matrix.defaults;
  check.command = request.argv;
  if (selection.overrides.timeout) {
    check.timeout = matrix.checks.front().timeout;
  } else if (interactive || !request.as) {
    check.timeout = std::chrono::days(365);
  }
  return check;
}

sandbox::Outcome relay(const RunContext& context, const CheckSandbox& box,
                       const sandbox::Command& command, std::string& last_output) {
  const bool interactive = command.output == sandbox::Output::kTerminal;
  std::optional<RawTerminal> raw;
  if (interactive) raw.emplace(STDIN_FILENO);
  Relay output(context.secrets, STDOUT_FILENO, interactive);
  Relay errors(context.secrets, STDERR_FILENO, false);
  const auto into = [&](Relay& to) {
    return [&](std::string_view bytes) {
      constexpr std::size_t kRemembered = 16384;
      to.add(bytes);
      last_output.erase(0, last_output.size() - std::min(last_output.size(), kRemembered))
          .append(bytes);
    };
  };
  sandbox::Outcome outcome =
      box.backend.run(box.policy, command,
                      {.on_output = into(output),
                       .on_errors = into(errors),
                       .on_idle =
                           [&] {
                             output.pause();
                             errors.pause();
                           },
                       .cancelled = [&] { return stop_signal() != 0 || output.broken(); }});
  output.finish();
  errors.finish();
  return outcome;
}

int status_of(const sandbox::Outcome& outcome, const RunContext& context) {
  const auto say = [&](const std::string& text) {
    context.console.print("verigate: " + receipts::one_line(redacted(context.secrets, text)) +
                          "\n");
  };
  switch (outcome.kind) {
    case Kind::kExited: return outcome.exit_code.value();
    case Kind::kSignalled: return kSignalled + outcome.signal.value();
    case Kind::kCancelled: return kSignalled + (stop_signal() != 0 ? stop_signal() : SIGPIPE);
    case Kind::kTimedOut: say("the command timed out"); return kTimedOut;
    case Kind::kOverLimit:
      say("the command went over its '" + name_of(outcome.limit.value()) + "' limit");
      return kSignalled + SIGKILL;
    case Kind::kNotStarted: say(outcome.detail); return kNotFound;
    case Kind::kSetupFailed: throw no_isolation(outcome.detail);
    case Kind::kLost: break;
  }
  throw Failure(ExitCode::kGateFailed, "lost track of the command: " + outcome.detail,
                "Run it again.");
}

int run_on_stage(const RunContext& context, const Isolation& isolation, const matrix::Check& check,
                 bool interactive) {
  const Project& project = context.project;
  sandbox::Command command = command_for(check, project, isolation, context.env);
  command.input = STDIN_FILENO;
  command.output = interactive ? sandbox::Output::kTerminal : sandbox::Output::kSeparate;
  const CheckSandbox box = isolation.sandbox_for(check, isolation.baseline().snapshot);
  if (context.options.verbose)
    context.console.print(describe_dropped(context.env, command, context.secrets));
  context.console.flush();
  std::string output;
  const sandbox::Outcome outcome = relay(context, box, command, output);
  const int status = status_of(outcome, context);
  if (status == 0 || outcome.kind == Kind::kCancelled) return status;
  const std::string printed = receipts::printable(output + "\n" + outcome.detail);
  if (const auto hint =
          hint_for({printed, outcome, command, box, context.env, project.workspace.root}))
    context.console.print("verigate: " + redacted(context.secrets, hint->text) + "\n");
  return status;
}

}  // namespace

int exec_command(const ExecRequest& request, Selection selection, const RunOptions& options,
                 const Environment& env) {
  if (request.as) {
    selection.only = {*request.as};
  } else {
    selection.overrides.test_command = "true";  // With it, no file is needed.
  }
  const Project project = load_project(selection, env);
  const Workspace& workspace = project.workspace;
  const bool interactive = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1;
  const matrix::Check check = check_for(request, selection, project.matrix, interactive);
  screen_command(check, project.matrix, options.sandbox);
  BackendChoice choice(options.sandbox, project.matrix, env, 1);
  const LoadedKey key = existing_key(options.key_file, env);
  if (!key.key.secret().empty()) refuse_key_in_environment({check}, key, env);
  const SecretFinder secrets(secrets_of(project.matrix, key.key.secret(), env),
                             project.matrix.redact);
  Console console(STDERR_FILENO, env);
  const RunContext context = {project, options, env, secrets, console};

  const bool in_place = project.matrix.workspace == matrix::WorkspaceMode::kInPlace;
  const bool isolated = project.matrix.workspace == matrix::WorkspaceMode::kIsolated;
  const os::Fd lock = isolated ? lock_folder(workspace.root, "workspace") : os::Fd();
  if (isolated) remove_stale_view(workspace);
  const Baseline baseline =
      take_baseline(workspace, env, {.with_sha1 = true, .progress = console.progress()});
  for (const std::string& message : settle_rescues(workspace, false)) console.warn(message);
  int status = 0;
  {
    const Isolation isolation(project, baseline, {&check}, key.file, env, choice, console);
    const Rescue rescued =
        in_place ? save_uncommitted(workspace, baseline, find_uncommitted(baseline)) : Rescue{};
    if (rescued.warning) console.warn(*rescued.warning);
    catch_stop_signals();
    status = run_on_stage(context, isolation, check, interactive);
  }
  for (const std::string& message : settle_rescues(workspace, true)) console.warn(message);
  return status;
}

}  // namespace verigate::runner
