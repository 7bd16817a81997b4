#include "runner/gate/gate.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/gate/steps.hpp"
#include "runner/reuse/pass_cache.hpp"
#include "runner/workspace/ignored.hpp"

namespace verigate::runner {
namespace {

/// Replaces `run` with the stored pass, or says why there is none.
bool restore(std::variant<StoredPass, std::string> found, Console& console, RunResult& run) {
  auto* pass = std::get_if<StoredPass>(&found);
  if (pass == nullptr) {
    console.print("verigate: running the checks; " + std::get<std::string>(found) + "\n");
    return false;
  }
  run = {.record = std::move(pass->record), .reports = std::move(pass->reports), .reused = true};
  console.print("verigate: reusing the run of " + receipts::format_time(run.record.started_at) +
                ", which passed on the same files under the same conditions\n");
  return true;
}

/// From the choice of a backend to the outputs. `conditions` become those of the run.
void check_or_reuse(const Venue& venue, const Start& start, const Context& context,
                    BackendChoice& choice, const PassStore& passes, Conditions& conditions,
                    RunResult& run) {
  const auto& [options, secrets, env, console] = context;
  const Project& project = venue.project;
  const Baseline& baseline = *start.baseline;
  const auto ignored = ignored_paths(project.workspace, baseline, baseline.snapshot);
  record_ignored(run.record, ignored, secrets.finder);
  const Isolation isolation(project, baseline, project.selected_checks(), secrets.key.file, env,
                            choice, console);
  isolation.describe(run.record, env);
  const ReuseKey reuse_key = reuse_key_for(venue, start, isolation, run.record, context);
  if (options.reuse) conditions = reuse_key.now(baseline.snapshot);
  run.record.conditions = conditions.digest(secrets.key.key);
  if (options.reuse &&
      restore(find_pass(project, passes, conditions, run.record, baseline.snapshot), console, run))
    return;

  announce(venue, run.record, env, console);
  const Rescue rescue = save_work(project, baseline, start.dirty, console);
  Guard guard = isolation.make_guard(console.progress());
  for (CheckResult& result :
       run_checks(project, isolation, guard, env, context.io(), options.fail_fast)) {
    auto& record =
        *std::ranges::find(run.record.checks, result.record.name, &receipts::CheckRecord::name);
    record_check(run, record, std::move(result));
  }
  if (venue.checkout && std::ranges::any_of(run.record.checks, receipts::went_wrong))
    PassCache(project, secrets.key.key)
        .withdraw("", key_of_whole_run(baseline.fingerprint, project.identity));
  run.change = report_changes(guard, rescue.folder, secrets.finder, console.style());
  conditions = reuse_key.after(run.record, ignored, guard.real_files());
  run.record.conditions = conditions.digest(secrets.key.key);
  conditions.list_files(baseline.snapshot, options.reuse);
  if (!run.failure && !options.is_trial)
    bring_outputs_back(venue, isolation.policies(), guard, env, console);
  if (venue.checkout)
    venue.checkout->tidy(ignored_paths(project.workspace, baseline, guard.latest()));
}

}  // namespace

RunResult run_gate(Venue& venue, const RunOptions& options, const Environment& env,
                   Console& console) {
  const auto began = std::chrono::steady_clock::now() - venue.time_taken;
  const Project& project = venue.project;
  RunResult run = {.record = initial_record(venue)};
  const Secrets secrets = admit(project, options, env, console, run.record);
  const Context context = {options, secrets, env, console};
  decide_on_views(venue, console);
  catch_stop_signals();
  const os::Fd lock = open_workspace(venue.real, /*alone=*/!venue.checkout, env, console);
  std::optional<Results> results;
  const PassStore passes(project.workspace, secrets.key.key);
  Conditions conditions;
  try {
    const std::vector<const matrix::Check*> checks = project.selected_checks();
    find_images(venue.project, checks, env, options.setup ? &console : nullptr);
    std::optional<BackendChoice> choice;
    const auto choose = [&] {
      choice.emplace(
          options.sandbox, project.matrix, env,
          std::ranges::count_if(checks, [](const auto* check) { return runs_on_host(*check); }));
    };
    // It begins a sandbox, which would be in the way of a step's own.
    if (!options.setup && !venue.has_views) choose();
    Start start = open_files(venue, context, options.setup ? OnDue::kGoOn : OnDue::kRefuse);
    refuse_unfit_workspace(project, start, secrets.key, options.allow_dirty);
    hide_cache_from_git(project);
    record_baseline(run.record, venue, start);
    if (!options.is_trial) results = open_results(venue, console);
    const bool is_ready = run_setup(venue, start, context, run);
    if (is_ready && venue.has_views) {
      check_in_views(venue, start, context, run);
    } else if (is_ready) {
      if (!choice) choose();
      check_or_reuse(venue, start, context, *choice, passes, conditions, run);
    }
    throw_if_interrupted();
  } catch (const std::exception& error) {
    if (!record_stop(run, error)) throw;
  }
  if (options.is_trial) {
    conclude(run.record);
    return run;
  }
  if (!run.reused)
    seal(run, std::chrono::steady_clock::now() - began, secrets.key.key, console.platform());
  if (!results) results = open_results(venue, console);
  write_results(project, options.dotenv, *results, run);
  if (!run.reused) passes.remember(run.record, conditions, run.reports);
  run.machine_key = secrets.key.machine_only;
  std::ranges::move(settle_rescues(venue.real, true), std::back_inserter(run.recoveries));
  return run;
}

void withdraw_earlier_results(const Selection& selection, const Environment& env) {
  try {
    const Site site = site_for_run(selection, env);
    const Workspace& workspace = site.workspace;
    const auto inside = workspace.repository ? workspace.relative(site.results) : std::nullopt;
    if (!inside || git::open_repository(*workspace.repository, env, workspace.root)
                       .below(*inside + "/")
                       .empty())
      withdraw_results(site.results);
  } catch (const std::exception&) {
    return;  // The refusal is what the user needs to hear.
  }
}

}  // namespace verigate::runner
