#include "runner/gate/steps.hpp"

#include "receipts/text.hpp"
#include "runner/redaction/secrets.hpp"
#include "runner/store/job_outputs.hpp"
#include "runner/workspace/outputs.hpp"
#include "sandbox/variables.hpp"

namespace verigate::runner {
namespace {

using matrix::WorkspaceMode;

/// Whether they are made elsewhere than in the real tree.
bool has_outputs_to_copy(const Project& project) {
  return !project.matrix.outputs.empty() &&
         (project.workspace.original || project.matrix.workspace == WorkspaceMode::kIsolated);
}

}  // namespace

os::Fd open_workspace(const Workspace& workspace, bool alone, const Environment& env,
                      Console& console) {
  os::Fd lock = alone ? lock_folder(workspace.root, "workspace") : os::Fd();
  remove_abandoned_containers(workspace, env, console);
  for (const std::string& message : settle_rescues(workspace, false)) console.warn(message);
  if (lock) remove_stale_view(workspace);
  return lock;
}

void decide_on_views(Venue& venue, Console& console) {
  const Project& project = venue.project;
  venue.has_views =
      venue.checkout && !project.selected.empty() && (has_inputs(project.matrix) || project.cache);
  if (project.cache && !venue.checkout)
    console.warn(
        "--cache keeps nothing from a worktree run; give the checks 'inputs', or pass --clean");
}

ReuseKey reuse_key_for(const Venue& venue, const Start& start, const Isolation& isolation,
                       const receipts::RunRecord& record, const Context& context) {
  return {venue.project,
          isolation,
          start.dirty,
          context.env,
          record,
          context.options.reuse,
          venue.checkout ? std::optional(venue.checkout->dependencies()) : std::nullopt};
}

std::variant<StoredPass, std::string> find_pass(const Project& project, const PassStore& passes,
                                                const Conditions& conditions,
                                                const receipts::RunRecord& wanted,
                                                const Snapshot& files) {
  if (has_outputs_to_copy(project)) return "only a run makes the matrix's 'outputs'";
  if (auto pass = conditions.doubt ? std::nullopt : passes.find(wanted)) return std::move(*pass);
  return receipts::one_line(passes.explain_miss(conditions, files));
}

std::string passed_at(const receipts::RunRecord& run) {
  return "it passed at " + receipts::format_time(run.started_at);
}

void announce_hidden(const receipts::RunRecord& record, Console& console) {
  std::vector<std::string> hidden;
  for (const auto& [path, access] : record.policy.paths) {
    if (access == "hidden" && path.starts_with("./") && hidden.size() < 5)
      hidden.push_back(receipts::one_line(path.substr(2)));
  }
  if (!hidden.empty() && record.sandbox.guarantees.at("nested_rules"))
    console.print("Checks see these as empty, unless they are 'readable': " +
                  receipts::join(hidden, ", ") + "\n");
}

void announce(const Venue& venue, const receipts::RunRecord& record, const Environment& env,
              Console& console) {
  const Project& project = venue.project;
  std::string mode =
      venue.checkout ? ", a clean checkout of " + venue.checkout->source().title : "";
  if (project.matrix.workspace != WorkspaceMode::kInPlace) mode += ", " + record.policy.workspace;
  console.print("verigate: " + receipts::count_of(project.selected.size(), "check") + " on " +
                receipts::abbreviated(record.fingerprint) + " (" +
                receipts::count_of(static_cast<std::uint64_t>(record.files), "file") + mode +
                "), sandbox " + record.sandbox.backend + ", network " + record.policy.network +
                "\n");
  announce_hidden(record, console);
  for (const std::string& name : sandbox::withheld_variables(env))
    console.warn(
        named(name) +
        " seems to hold a credential, so only checks that list it under 'pass-env' get it");
  Environment all = env;
  for (const matrix::Check& check : project.matrix.checks)
    all.insert(check.env.begin(), check.env.end());
  for (const matrix::Service& service : project.matrix.services)
    all.insert(service.env.begin(), service.env.end());
  for (const std::string& name : secrets_like_words(all))
    console.warn(named(name) +
                 " is named like a secret, so its short value is masked in all output, "
                 "even as part of a word");
}

Rescue save_work(const Project& project, const Baseline& baseline, const Uncommitted& uncommitted,
                 Console& console) {
  if (project.matrix.workspace != WorkspaceMode::kInPlace || project.workspace.original) return {};
  Rescue saved = save_uncommitted(project.workspace, baseline, uncommitted, console);
  if (saved.files == 0) return saved;
  // Said now, because a gate that is killed can say nothing.
  const std::string text =
      "Saved " + receipts::count_of(saved.files, "uncommitted file") +
      " until the run ends. If it is killed: " + restore_command(*saved.folder, project.workspace);
  console.print(console.style().paint(receipts::Tone::kFaint, text) + "\n");
  return saved;
}

void bring_outputs_back(const Venue& venue, const PolicyBuilder& policies, const Guard& guard,
                        const Environment& env, Console& console) {
  if (!has_outputs_to_copy(venue.project) || venue.is_bare()) return;
  // During a clean run the user may have made or checked out files of the same names.
  const auto now = venue.checkout ? std::optional(survey(venue.real, env)) : std::nullopt;
  copy_outputs_back(venue.real, now ? *now : guard.baseline(), guard, venue.project.matrix.outputs,
                    policies.protected_paths(),
                    now ? std::optional(venue.way_back(*now)) : std::nullopt, console);
}

Results open_results(const Venue& venue, Console& console) {
  return {venue.project.results, venue.real.root,
          [&console](const std::string& text) { console.warn(text); }};
}

void write_results(const Project& project, bool dotenv, const Results& results, RunResult& run) {
  if (dotenv) run.reports.dotenv = dotenv_of(outputs_of(run.record), project.results);
  results.write(run.reports, run.record);
}

}  // namespace verigate::runner
