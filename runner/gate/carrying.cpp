// A run in which each check has its own view, and is carried if its key has a pass.

#include <algorithm>
#include <system_error>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/command.hpp"
#include "runner/gate/planning.hpp"
#include "runner/reuse/pass_results.hpp"
#include "runner/reuse/stamps.hpp"
#include "runner/workspace/ignored.hpp"
#include "runner/workspace/tree_glob.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;
using receipts::Reason;
using receipts::RunRecord;

/// A part for each of the matrix's `outputs`, which differs once that is written.
Conditions stamps_of_outputs(const Scene& scene) {
  const Workspace& workspace = scene.project.workspace;
  Conditions stamps;
  StampReader reader(stamps, SIZE_MAX, workspace.root, {});
  for (const std::string& output : scene.project.matrix.outputs) {
    stamps.add(output, "");
    for (const auto& match : find_in_tree(scene.baseline.tree(), workspace.matrix_folder, output))
      reader.add_tree(output, workspace.root / match.first);
  }
  return stamps;
}

std::optional<std::string> first_output_made(const Conditions& before, const Conditions& after) {
  for (const auto& [output, stamps] : after.parts) {
    if (after.doubt || before.parts.at(output) != stamps) return output;
  }
  return std::nullopt;
}

class Carrying {
 public:
  Carrying(const Venue& venue, const Start& start, const Context& context, RunResult& run)
      : venue_(venue),
        start_(start),
        context_(context),
        run_(run),
        planning_(venue, start, context, context.options.reuse),
        sandbox_(context.options.sandbox) {
    for (const auto& [name, pass] : planning_.passes) note_leftovers(name, pass.leftovers);
  }

  void check_all() {
    begin();
    const std::vector<const matrix::Check*> checks = venue_.project.selected_checks();
    for (std::size_t i = 0; i < checks.size() && stop_signal() == 0; ++i) {
      const matrix::Check& check = *checks[i];
      if (std::ranges::any_of(
              check.needs, [&](const auto& name) { return record_of(name).reason.has_value(); })) {
        record_check(run_, record_of(check.name),
                     {skipped_record(check, Reason::kPrerequisiteFailed)});
      } else if (planning_.plan[i].carries) {
        carry(check);
      } else if (!run_one(check, i)) {
        break;
      }
    }
    if (run_.failure || stop_signal() != 0) return;
    // A set-up step may have made them, so they are wanted even if every check was carried.
    if (!venue_.project.matrix.outputs.empty() && !has_changed_ && !context_.options.is_trial)
      bring_outputs();
    venue_.checkout->tidy(ignored_);
  }

 private:
  CheckRecord& record_of(const std::string& name) {
    return *std::ranges::find(run_.record.checks, name, &CheckRecord::name);
  }

  void begin() {
    const auto& [options, secrets, env, console] = context_;
    const Project& project = venue_.project;
    std::vector<std::string> imported;
    for (const Import& import : start_.stage->imports().sources)
      imported.insert(imported.end(), import.paths.begin(), import.paths.end());
    std::ranges::sort(imported);
    imported.erase(std::ranges::unique(imported).begin(), imported.end());
    record_ignored(run_.record, imported, secrets.finder);
    const bool any_on_host = std::ranges::any_of(
        project.selected_checks(), [](const auto* check) { return runs_on_host(*check); });
    run_.record.policy = outline_of_policy(project.matrix);
    run_.record.sandbox = {.backend = std::string(any_on_host ? start_.forecast.get().backend
                                                              : sandbox::kContainerSandbox)};
    if (run_.record.sandbox.backend == sandbox::kNoSandbox) run_.record.policy.network = "allowed";
    announce(venue_, run_.record, env, console);
    if (options.reuse) console.print(describe(planning_.plan));
  }

  void note_leftovers(const std::string& check, const std::vector<std::string>& paths) {
    for (const std::string& path : paths) makers_.emplace(path, check);
  }

  void take(const RunRecord& own, CheckResult result) {
    CheckRecord& record = record_of(result.record.name);
    record_check(run_, record, std::move(result));
    join_confinement(run_.record, record, own, /*is_first=*/!std::exchange(has_policy_, true));
  }

  void carry(const matrix::Check& check) {
    Pass& pass = planning_.passes.at(check.name);
    planning_.cache.note_use(check.name, pass.key);
    const RunRecord own = {.policy = pass.run.policy, .sandbox = pass.run.sandbox};
    take(own, result_of(std::move(pass), run_.record.fingerprint,
                        room_for_tests(venue_.project.matrix), context_.secrets.finder));
  }

  /// False if the run must stop.
  bool run_one(const matrix::Check& check, std::size_t place) {
    const auto& [options, secrets, env, console] = context_;
    warn_of_idle_inputs(check, venue_.project.workspace, *start_.stage, console);
    std::set<std::string> last_use = last_uses(planning_.plan, place);
    for (const std::string& maker : output_makers_) last_use.erase(maker);
    View view = planning_.views.at(check.name);
    // In a matrix with no `inputs` it inherits from the check before it, which may have been
    // skipped.
    while (view.inherited.size() == 1 && !record_of(view.inherited.front()).started_at)
      view.inherited = planning_.views.at(view.inherited.front()).inherited;
    // Made first, so that the sandbox is begun while the view is.
    BackendChoice choice(sandbox_, venue_.project.matrix, env, runs_on_host(check) ? 1 : 0);
    if (start_.forecast.get().has_mounts) choice.trust();
    Scene scene = set_scene(venue_, start_, &check, view, env, last_use);
    scene.project.workspace.original.value().unseen.value().leftovers = makers_;
    const Project& project = scene.project;
    const Isolation isolation(project, scene.baseline, project.selected_checks(), secrets.key.file,
                              env, choice, console);
    Pass pass = {
        .started = std::chrono::system_clock::now().time_since_epoch(),
        .run = {.fingerprint = run_.record.fingerprint, .started_at = run_.record.started_at}};
    isolation.describe(pass.run, env);
    pass.run.policy.locally_ignored.clear();  // Only what earlier checks made can be.
    // So that a fallback is told of only once.
    if (runs_on_host(check) && isolation.confined()) sandbox_ = pass.run.sandbox.backend;
    if (!std::exchange(has_run_one_, true)) announce_hidden(pass.run, console);

    const Conditions outputs = stamps_of_outputs(scene);
    const auto before = ignored_paths(project.workspace, scene.baseline, scene.baseline.snapshot);
    Guard guard = isolation.make_guard(console.progress());
    std::vector<CheckResult> results =
        run_checks(project, isolation, guard, env, context_.io(), true);
    if (results.empty()) return false;
    CheckResult& result = results.front();
    const bool goes_on = result.facts.workspace == WorkspaceState::kUnchanged &&
                         !(options.fail_fast && fails_the_run(result.record));
    has_changed_ = result.facts.workspace == WorkspaceState::kChanged;
    add_evidence(result, pass);
    const bool is_judged = !result.failure && !result.facts.interrupted;
    take(pass.run, std::move(result));
    if (is_judged && record_of(check.name).reason) withdraw(check);
    run_.change = report_changes(guard, std::nullopt, secrets.finder, console.style());
    if (!is_judged) return false;

    ignored_ = ignored_paths(project.workspace, scene.baseline, guard.latest());
    std::ranges::copy_if(
        ignored_, std::back_inserter(pass.leftovers),
        [&](const std::string& path) { return std::ranges::count(before, path) == 0; });
    pass.leftovers = paths_for_receipt(pass.leftovers, secrets.finder);
    note_leftovers(check.name, pass.leftovers);
    if (const auto output = first_output_made(outputs, stamps_of_outputs(scene))) {
      output_makers_.push_back(check.name);
      pass.doubt = "only a run makes the output " + named(*output);
    }
    if (!pass.doubt.empty() || is_needed(planning_.plan, check.name))
      start_.stage->keep_leftovers_of(check.name);
    if (!record_of(check.name).reason) store(check, std::move(pass));
    return goes_on;
  }

  /// Why this pass says nothing of what the check would do another time.
  std::optional<std::string> doubt_about(const matrix::Check& check) {
    const CheckRecord& record = record_of(check.name);
    if (runs_on_host(check) && record.backend != start_.forecast.get().backend)
      return "it got another sandbox than was expected";
    if (record.network && !record.network->allowed.empty())
      return "it reached " + named(record.network->allowed.front()) + ", whose answers may change";
    for (const std::string& name : planning_.views.at(check.name).inherited) {
      if (!vouched_.contains(name)) return builds_on_doubt(name);
    }
    return std::nullopt;
  }

  void store(const matrix::Check& check, Pass pass) {
    const CheckKey& key = planning_.keys.at(check.name);
    if (key.surroundings.conditions.doubt) return;
    if (const auto changed = planning_.key_maker.reader().first_changed(key.surroundings))
      return context_.console.warn("the pass of " + named(check.name) + " is not stored, because " +
                                   named(for_display(*changed)) + " changed during the run");
    const auto& inherited = planning_.views.at(check.name).inherited;
    // Another time, what it inherits from may well be as its key says.
    if (!std::ranges::all_of(inherited, [&](const auto& name) { return stored_.contains(name); }))
      return;
    stored_.insert(check.name);
    if (const auto doubt = doubt_about(check)) {
      pass.doubt = *doubt;
    } else {
      vouched_.insert(check.name);
    }
    write_cache([&] { planning_.cache.store(check.name, key, std::move(pass)); });
  }

  void withdraw(const matrix::Check& check) {
    const CheckKey& key = planning_.keys.at(check.name);
    if (!key.surroundings.conditions.doubt)
      write_cache([&] { planning_.cache.withdraw(check.name, key.digest); });
  }

  void write_cache(const auto& write) try { write(); } catch (const std::system_error& error) {
    if (!std::exchange(has_warned_, true))
      context_.console.warn("cannot write to " + named(for_display(planning_.cache.folder())) +
                            ", so this run's passes are not kept: " + error.code().message());
  }

  /// From a view that has only what the checks made.
  void bring_outputs() {
    const auto& [options, secrets, env, console] = context_;
    View view = {.shown = std::vector(start_.stage->all().files.size(), false)};
    for (const std::string& maker : output_makers_) {
      std::erase_if(view.inherited, [&](const std::string& earlier) {
        return planning_.views.at(maker).ancestors.contains(earlier);
      });
      view.inherited.push_back(maker);
    }
    const Scene scene = set_scene(venue_, start_, nullptr, view, env,
                                  {view.inherited.begin(), view.inherited.end()});
    const Workspace& workspace = scene.project.workspace;
    bring_outputs_back(venue_, PolicyBuilder(scene.project, scene.baseline, secrets.key.file, env),
                       Guard(workspace, scene.baseline, std::nullopt, {}, console.progress()), env,
                       console);
    ignored_ = ignored_paths(workspace, scene.baseline, scene.baseline.snapshot);
  }

  const Venue& venue_;
  const Start& start_;
  const Context& context_;
  RunResult& run_;
  Planning planning_;
  std::string sandbox_;
  std::map<std::string, std::string> makers_;  ///< As in Unseen.
  std::vector<std::string> output_makers_;
  std::vector<std::string> ignored_;  ///< In the checkout, as it is now.
  std::set<std::string> stored_;      ///< They ran, and passed as their keys say.
  std::set<std::string> vouched_;     ///< And would again.
  bool has_policy_ = false;
  bool has_run_one_ = false;
  bool has_changed_ = false;
  bool has_warned_ = false;
};

}  // namespace

void check_in_views(const Venue& venue, const Start& start, const Context& context,
                    RunResult& run) {
  Carrying(venue, start, context, run).check_all();
}

}  // namespace verigate::runner
