#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "matrix/selection.hpp"
#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/command.hpp"
#include "runner/check/failure_hints.hpp"
#include "runner/check/service_logs.hpp"
#include "runner/check/withheld.hpp"
#include "runner/gate/gate.hpp"
#include "runner/gate/planning.hpp"
#include "runner/isolation/step_rules.hpp"
#include "runner/output/relay.hpp"

namespace verigate::runner {
namespace {

using matrix::WorkspaceMode;
using Kind = sandbox::Outcome::Kind;

// The statuses that the `timeout` and `env` programs use.
constexpr int kTimedOut = 124;
constexpr int kCouldNotServe = 125;
constexpr int kNotFound = 127;
constexpr int kSignalled = static_cast<int>(ExitCode::kSignalled);

bool is_interactive() { return isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1; }

/// Null unless --as names a step: by its label or, if no check has that name, by its name.
const matrix::Check* step_named(const ExecRequest& request, const matrix::Matrix& matrix) {
  if (!request.as || std::ranges::count(matrix.checks, *request.as, &matrix::Check::name) > 0)
    return nullptr;
  const auto step = std::ranges::find_if(matrix.setup, [&](const matrix::Check& one) {
    return request.as == one.name || request.as == receipts::step_label(one.name);
  });
  return step == matrix.setup.end() ? nullptr : &*step;
}

/// A check of a clean matrix is tried in a checkout. A step runs where `verigate setup` would.
Venue open_venue_for(const ExecRequest& request, const Selection& selection,
                     const SourceChoice& source, const Environment& env, Console& console) {
  const auto is_clean = [&](const matrix::Matrix& matrix) {
    if (!request.as || step_named(request, matrix) != nullptr) return false;
    matrix::select(matrix, {*request.as}, matrix::parse_shard("1/1"));  // Refuses an unknown name.
    return matrix.clean;
  };
  return open_venue(selection, source, is_clean, env, console.progress());
}

matrix::Check check_for(const ExecRequest& request, const Selection& selection,
                        const matrix::Matrix& matrix) {
  matrix::Check check = matrix.defaults;
  if (const matrix::Check* step = step_named(request, matrix)) {
    check = *step;
  } else if (request.as) {
    check = *std::ranges::find(matrix.checks, *request.as, &matrix::Check::name);
  }
  check.command = request.argv;
  if (selection.overrides.timeout) {
    check.timeout = matrix.checks.front().timeout;
  } else if (is_interactive() || !request.as) {
    check.timeout = std::chrono::days(365);
  }
  return check;
}

/// The check's view, but for what those that it needs would have made.
Scene scene_of(const matrix::Check& check, const Venue& venue, const Start& start,
               const Environment& env) {
  SelectedMatrix needed = {.matrix = venue.project.matrix};
  needed.selected = matrix::select(needed.matrix, {check.name}, {});
  View view =
      views_of(venue.project, needed.selected_checks(), start.stage->all(), start.stage->imports())
          .at(check.name);
  view.inherited.clear();
  return set_scene(venue, start, &check, view, env);
}

sandbox::Outcome relay(const SecretFinder& secrets, const CheckSandbox& box,
                       const sandbox::Command& command, ServiceLogs& services,
                       std::string& last_output) {
  const bool interactive = command.output == sandbox::Output::kTerminal;
  std::optional<RawTerminal> raw;
  const auto take_terminal = [&] {
    if (interactive && !raw) raw.emplace(STDIN_FILENO);
  };
  // Until then, Ctrl-C must be able to end a long wait.
  if (command.services.empty() && !box.policy.image) take_terminal();
  Relay output(secrets, STDOUT_FILENO, interactive);
  Relay errors(secrets, STDERR_FILENO, false);
  const auto into = [&](Relay& to) {
    return [&](std::string_view bytes) {
      constexpr std::size_t kRemembered = 16384;
      to.add(bytes);
      last_output.erase(0, last_output.size() - std::min(last_output.size(), kRemembered))
          .append(bytes);
    };
  };
  const auto pause = [&] {
    output.pause();
    errors.pause();
  };
  const auto cancelled = [&] { return stop_signal() != 0 || output.broken(); };
  auto outcome = box.backend.run(box.policy, command,
                                 {into(output), into(errors), pause, cancelled,
                                  std::bind_front(&ServiceLogs::add, &services), take_terminal});
  output.finish();
  errors.finish();
  return outcome;
}

int status_of(const sandbox::Outcome& outcome, const CheckSandbox& box,
              const std::function<void(const std::string&)>& say) {
  switch (outcome.kind) {
    case Kind::kExited: return outcome.exit_code.value();
    case Kind::kSignalled: return kSignalled + outcome.signal.value();
    case Kind::kCancelled: return kSignalled + (stop_signal() != 0 ? stop_signal() : SIGPIPE);
    case Kind::kTimedOut: say("the command timed out"); return kTimedOut;
    case Kind::kOverLimit:
      say("the command went over its '" + name_of(outcome.limit.value()) + "' limit");
      return kSignalled + SIGKILL;
    case Kind::kNotStarted: say(outcome.detail); return kNotFound;
    case Kind::kSetupFailed: throw box.refusal(outcome.detail);
    case Kind::kServiceFailed: return kCouldNotServe;
    case Kind::kLost: break;
  }
  throw Failure(ExitCode::kGateFailed, "lost track of the command: " + outcome.detail,
                "Run it again.");
}

int run_command(const matrix::Check& check, const Project& project, const Isolation& isolation,
                const Environment& env, const CheckIo& io) {
  sandbox::Command command = command_for(check, project, isolation, env);
  command.input = STDIN_FILENO;
  command.output = is_interactive() ? sandbox::Output::kTerminal : sandbox::Output::kSeparate;
  const CheckSandbox box = isolation.sandbox_for(check, isolation.baseline().snapshot);
  if (io.verbose) io.console.print(describe_dropped(env, command, io.secrets));
  io.console.flush();
  std::string output;
  ServiceLogs services(check, io.secrets, {});
  const sandbox::Outcome outcome = relay(io.secrets, box, command, services, output);
  const auto say = [&](const std::string& text) {
    io.console.print("verigate: " + receipts::one_line(redacted(io.secrets, text)) + "\n");
  };
  std::ranges::for_each(services.explain(outcome), say);
  const int status = status_of(outcome, box, say);
  if (status == 0 || outcome.kind == Kind::kCancelled) return status;
  const std::string printed =
      with_own_paths(receipts::printable(output + "\n" + outcome.detail), project.workspace);
  const FailedCommand failed = {
      box, printed, outcome, command, env, project.workspace.root, project.workspace.original};
  if (const auto hint = services.hint(failed, project.workspace)) say(hint->text);
  return status;
}

}  // namespace

int exec_command(const ExecRequest& request, Selection selection, const RunOptions& options,
                 const Environment& env) {
  Console console(STDERR_FILENO, env);
  if (!request.as)
    selection.overrides.test_command = "true";  // Lets it load without a matrix file.
  Venue venue = open_venue_for(request, selection, options.source, env, console);
  const matrix::Matrix& matrix = venue.project.matrix;
  const matrix::Check* step = step_named(request, matrix);
  matrix::Check check = check_for(request, selection, matrix);
  screen_command(check, matrix, options.sandbox);
  RunResult setup = {.record = initial_record(venue)};
  venue.project.selected.clear();
  if (options.setup) admit(venue.project, options, env, console, setup.record);
  std::optional<BackendChoice> choice;
  const std::size_t runs_here = runs_on_host(check) ? 1 : 0;
  if (!options.setup) choice.emplace(options.sandbox, matrix, env, runs_here);
  const Secrets secrets =
      gather_secrets(existing_key(options.key_file, env), {&check, 1}, matrix, env);
  const Context context = {options, secrets, env, console};
  // A workspace has only one isolated view, and exec otherwise needs no lock.
  const bool alone =
      !venue.checkout && (options.setup || matrix.workspace == WorkspaceMode::kIsolated);
  const os::Fd lock = open_workspace(venue.real, alone, env, console);
  try {
    find_images(venue.project, {&check}, env, options.setup ? &console : nullptr);
  } catch (const Failure&) {
    // A step without its image is due, which only gets a warning here.
    if (options.setup || !(runs_on_host(check) || venue.project.images.contains(check.image)))
      throw;
  }
  venue.has_views = venue.checkout && request.as && step == nullptr && has_inputs(matrix);
  Start start =
      open_files(venue, context, options.setup || step != nullptr ? OnDue::kGoOn : OnDue::kWarn);
  if (options.setup && !run_setup(venue, start, context, setup))
    throw setup.failure.value_or(
        Failure(ExitCode::kFailed, "the set-up failed", "Run 'verigate setup' for more."));
  const Scene scene =
      venue.has_views
          ? scene_of(check, venue, start, env)
          : Scene{step != nullptr ? project_of_step(venue.project, *step) : venue.project,
                  std::move(*start.baseline)};
  const auto& [project, baseline] = scene;
  if (step != nullptr) check.name = project.selected.front();
  int status = 0;
  {
    const auto caches =
        step != nullptr ? std::make_optional<MissingCaches>(env, venue.real.root) : std::nullopt;
    if (!choice) choice.emplace(options.sandbox, matrix, env, runs_here);
    const Isolation isolation(project, baseline, {&check}, secrets.key.file, env, *choice, console);
    const Rescue rescue = project.matrix.workspace == WorkspaceMode::kInPlace && !venue.checkout
                              ? save_uncommitted(venue.real, baseline, start.dirty, console)
                              : Rescue{};
    catch_stop_signals();
    status = run_command(check, project, isolation, env, context.io());
  }
  for (const std::string& message : settle_rescues(venue.real, true)) console.warn(message);
  return status;
}

}  // namespace verigate::runner
