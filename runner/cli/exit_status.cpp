#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "receipts/json.hpp"
#include "runner/cli/cli.hpp"
#include "runner/report/report.hpp"
#include "runner/reuse/steps.hpp"

namespace verigate::runner {

int plan(const Selection& selection, const RunOptions& options, bool json, const Environment& env) {
  using receipts::Json;
  Console console(STDERR_FILENO, env);
  Venue venue =
      open_venue(selection, options.source, &matrix::Matrix::clean, env, console.progress());
  const std::vector<Intent> intents = plan_run(venue, options, env, console);
  console.flush();
  if (!json) return print({describe(intents)});
  Json::Array checks;
  for (const Intent& intent : intents)
    checks.emplace_back(Json::Object{{"name", intent.name},
                                     {"action", intent.carries ? "carry" : "run"},
                                     {"reason", intent.reason}});
  return print({Json(Json::Object{{"checks", checks}}).dump()});
}

int setup(const Selection& selection, RunOptions options, const Environment& env) {
  Console console(STDOUT_FILENO, env);
  // Even for a clean matrix this fills the worktree, where editors need the dependencies too.
  Venue venue = open_venue(
      selection, options.source, [](const matrix::Matrix&) { return false; }, env,
      console.progress());
  RunResult result = run_setup_alone(venue, options, env, console);
  if (venue.project.matrix.clean && !venue.checkout && !result.record.reason) {
    Venue clean =
        open_venue(selection, {.clean = true}, &matrix::Matrix::clean, env, console.progress());
    clean.project.images = venue.project.images;
    if (std::ranges::any_of(steps_in_checkout(clean, env), &StepState::is_due)) {
      console.print("\nverigate: again, in a checkout, for clean runs\n");
      options.force = false;
      result = run_setup_alone(clean, options, env, console);
    }
  }
  report_setup(result, console);
  console.flush();
  return status_of(result.record);
}

int print(const Answer& answer) {
  try {
    os::write_all(STDOUT_FILENO,
                  Defuser(platform_of(sandbox::current_environment())).feed(answer.text));
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kGateFailed,
                  "cannot write to standard output: " + error.code().message(),
                  "Check where it leads.");
  }
  return static_cast<int>(answer.code);
}

}  // namespace verigate::runner
