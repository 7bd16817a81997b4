#include "runner/commands/fixing.hpp"

#include <algorithm>

#include "matrix/selection.hpp"
#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/report/report.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

/// It has the check's sandbox, services and inputs, and none of its demands on tests.
matrix::Check fixer_of(matrix::Check check) {
  check.name.insert(0, "fix:");  // No check can have such a name.
  check.command = check.fix.value();
  check.junit.clear();
  check.min_tests = 0;
  check.retries = 0;
  check.allow_zero_tests = true;
  check.read_only = false;
  return check;
}

bool changes_nothing(const Edit& edit) {
  const auto& [path, before, after] = edit.change;
  if (!before || !after) return !before && !after;
  return before->mode == after->mode && edit.began_with(after->bytes);
}

Failure not_passed(const std::string& cause, const std::string& remedy) {
  return {ExitCode::kFailed, cause + ", so nothing was applied", remedy};
}

}  // namespace

const std::vector<std::string>& usual_dependencies() {
  static const std::vector<std::string> kNames = {
      "node_modules", ".pnp.*", ".yarn", ".venv", "venv", "vendor", "/vendor/bundle"};
  return kNames;
}

Fixing::Fixing(const Selection& selection, RunOptions options, const Environment& env,
               Console& console)
    : selection_(selection), options_(std::move(options)), env_(env), console_(console) {
  options_.source = {.clean = true, .edits = &edits_};
  options_.is_trial = true;
}

const File* Fixing::as_read(const std::string& path) const {
  return as_read_.contains(path) ? &as_read_.at(path) : nullptr;
}

Venue Fixing::open_checkout(const std::vector<std::string>& checks) {
  console_.set_quiet(options_.quiet);
  Venue venue =
      open_venue(selection_, options_.source, &matrix::Matrix::clean, env_, console_.progress());
  matrix::Matrix& matrix = venue.project.matrix;
  venue.project.selected = matrix::select(matrix, checks, {});
  venue.project.notice.reset();
  // Such a matrix was written for a worktree, where its checks find these unasked.
  if (!matrix.clean)
    matrix.dependencies.insert(matrix.dependencies.begin(), usual_dependencies().begin(),
                               usual_dependencies().end());
  for (matrix::Check& check : matrix.checks) check.allow_failure = false;
  return venue;
}

RunResult Fixing::run_trial(Venue& venue) {
  RunResult run = run_gate(venue, options_, env_, console_);
  console_.set_quiet(false);
  throw_if_interrupted();
  if (run.failure) throw Failure(*run.failure);
  return run;
}

void Fixing::add_edits(Edits more, const Snapshot& worktree) {
  for (auto& [path, edit] : more) {
    if (const auto earlier = edits_.find(path); earlier != edits_.end()) {
      earlier->second.change.after = std::move(edit.change.after);
      if (changes_nothing(earlier->second)) edits_.erase(earlier);
      continue;
    }
    as_read_.erase(path);
    if (const File* file = worktree.find(path)) as_read_[path] = *file;
    edits_[path] = std::move(edit);
  }
}

Fixing::Try Fixing::try_fixer(const std::string& check) {
  Venue venue = open_checkout({check});
  const Snapshot worktree = {.files = venue.first_look.value().snapshot.files};
  Project& project = venue.project;
  const matrix::Check own = *project.selected_checks().back();
  if (!own.fix) throw not_passed("the matrix changed meanwhile", "Run 'verigate fix' again.");
  const matrix::Check fixer = project.matrix.checks.emplace_back(fixer_of(own));
  project.selected.back() = fixer.name;
  project.matrix.workspace = matrix::WorkspaceMode::kInPlace;
  project.identity.digest = {};  // What a fixer changes must withdraw no pass of the matrix.

  RunResult run = run_trial(venue);
  const CheckRecord& record = run.record.checks.back();
  if (!record.started_at || record.changed_outside) {
    report_failures(run, console_);
    throw not_passed("the fixer of " + named(check) + " could not run on the files as they are",
                     "Mend the set-up step or the needed check that failed, and run again.");
  }
  CheckFacts facts = run.facts.at(fixer.name);
  if (facts.workspace == WorkspaceState::kChanged && run.change.edits.empty())
    throw not_passed("the change of the fixer of " + named(check) + " cannot be taken: " +
                         run.change.why_no_patch.value_or("it had git switch, stash or reset"),
                     "Have it write only ordinary files of the project.");
  facts.workspace = WorkspaceState::kUnchanged;
  const bool has_passed = !verdict(fixer, facts).reason;
  const bool has_exited =
      facts.outcome.kind == sandbox::Outcome::Kind::kExited && is_plain_failure(fixer, facts);
  const Try result = {has_passed, has_exited, !run.change.edits.empty()};
  if (!options_.quiet) console_.print(run.change.diff);
  if (options_.quiet && !has_passed)
    console_.print(receipts::last_lines(run.reports.logs[fixer.name], 15));
  add_edits(std::move(run.change.edits), worktree);
  return result;
}

void Fixing::run_fixer(const std::string& check) {
  Try last = try_fixer(check);
  const bool made_edits = last.made_edits;
  // Many exit with 1 to say that they changed something. One that broke off would do so again.
  if (made_edits && last.exited_with_error) last = try_fixer(check);
  // If it did nothing, its check will tell whether there was anything to do.
  if (last.has_passed || (!made_edits && last.exited_with_error)) return;
  throw not_passed("the fixer of " + named(check) +
                       (last.exited_with_error ? " failed" : " could not start, or was stopped"),
                   last.exited_with_error
                       ? "Mend by hand what it reports. If its exit status means nothing, end its "
                         "command with '|| true'."
                       : "See its output, and the check's 'timeout', 'limits' and 'deny-write'.");
}

void Fixing::run_checks(const std::vector<std::string>& checks) {
  Venue venue = open_checkout(checks);
  const RunResult run = run_trial(venue);
  if (run.record.result != receipts::Result::kPassed) {
    report_failures(run, console_);
    throw not_passed("after the fixers, " +
                         receipts::some_of(names_where(run.record, receipts::went_wrong)) +
                         " still did not pass",
                     "Mend the rest by hand and run again, or choose other fixers with --only.");
  }
  for (const std::string& name : names_where(run.record, receipts::is_flaky))
    console_.warn(named(name) + " is flaky: it passed only on a later try");
}

}  // namespace verigate::runner
