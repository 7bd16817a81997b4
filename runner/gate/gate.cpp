#include "runner/gate/gate.hpp"

#include <unistd.h>

#include <algorithm>

#include "receipts/junit.hpp"
#include "receipts/receipt.hpp"
#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/base/version.hpp"
#include "runner/check/command.hpp"
#include "runner/check/record.hpp"
#include "runner/fingerprint/commit_tree.hpp"
#include "runner/gate/preconditions.hpp"
#include "runner/gate/screening.hpp"
#include "runner/gate/staging.hpp"
#include "runner/redaction/secrets.hpp"
#include "runner/report/github.hpp"
#include "runner/report/summary.hpp"
#include "runner/reuse/passes.hpp"
#include "runner/store/results.hpp"
#include "runner/workspace/isolated_view.hpp"
#include "runner/workspace/rescue.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;
using receipts::Reason;
using receipts::RunRecord;

RunRecord initial_record(const Project& project) {
  RunRecord record = {
      .gate_version = std::string(version()),
      .started_at = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
      .matrix = project.identity,
      .sandbox = {.backend = "none"},
      .shard = project.shard};
  for (const matrix::Check& check : project.matrix.checks) {
    record.checks.push_back(skipped_record(
        check, std::ranges::count(project.selected, check.name) > 0 ? Reason::kRunStopped
                                                                    : Reason::kNotSelected));
  }
  return record;
}

void record_baseline(RunRecord& record, const Baseline& baseline, const Uncommitted& uncommitted) {
  const auto& repository = baseline.coverage.scopes.at("").repository;
  record.fingerprint = baseline.fingerprint;
  record.files = std::ssize(baseline.snapshot.files);
  record.dirty = !uncommitted.empty();
  record.tree = tree_when_committed(baseline, uncommitted);
  if (repository && !record.dirty) record.commit = repository->head;
}

void record_failure(RunOutput& output, const Failure& failure) {
  output.failure = failure;
  output.record.reason = failure.code() == ExitCode::kNoIsolation ? Reason::kIsolationUnavailable
                                                                  : Reason::kGateFailed;
  if (failure.code() == ExitCode::kWorkspaceChanged)
    output.record.reason = Reason::kWorkspaceChanged;
}

/// Nothing has been verified yet, and nothing has gone wrong that a receipt should tell.
bool is_refusal(const Failure& failure, const RunRecord& record) {
  const bool started = std::ranges::any_of(
      record.checks, [](const CheckRecord& check) { return check.started_at.has_value(); });
  return !started && failure.code() != ExitCode::kWorkspaceChanged;
}

Reports seal(RunOutput& output, std::chrono::nanoseconds elapsed, const receipts::Key& key) {
  RunRecord& record = output.record;
  record.duration = std::chrono::floor<std::chrono::milliseconds>(elapsed);
  if (output.change.patch) record.patch = receipts::sha256(*output.change.patch);
  conclude(record);
  std::string junit = write_junit(record, output.logs, output.tests);
  record.junit = receipts::sha256(junit);
  return {write_receipt(record, key), std::move(junit), std::move(output.logs),
          output.change.patch};
}

/// GitLab's format has no quoting, so a path that would need it is left out.
std::string dotenv_of(const RunRecord& record, const fs::path& results) {
  std::string text = "VERIGATE_RESULT=" + name_of(record.result) +
                     "\nVERIGATE_FINGERPRINT=" + record.fingerprint.hex() + "\n";
  const std::string folder = for_display(results);
  if (receipts::shell_word(folder) != folder) return text;
  return text + "VERIGATE_RECEIPT=" + folder + "/" + kReceiptFile + "\nVERIGATE_JUNIT=" + folder +
         "/" + kJunitFile + "\n";
}

}  // namespace

RunRecord run_gate(const Project& project, const RunOptions& options, const Environment& env,
                   Console& console) {
  const auto start = std::chrono::steady_clock::now();
  const Workspace& workspace = project.workspace;
  screen_matrix(project.matrix, options.sandbox);
  const LoadedKey key = signing_key(options.key_file, env);
  refuse_key_in_environment(project.matrix.checks, key, env);
  const SecretFinder secrets(secrets_of(project.matrix, key.key.secret(), env),
                             project.matrix.redact);
  const RunContext context = {project, options, env, secrets, console};
  RunOutput output = {.record = initial_record(project)};

  if (project.notice) console.warn(*project.notice);
  get_approvals(context, output.record);
  catch_stop_signals();
  const os::Fd lock = lock_folder(workspace.root, "workspace");
  for (const std::string& message : settle_rescues(workspace, false)) console.warn(message);
  remove_stale_view(workspace);
  std::optional<Results> results;
  try {
    BackendChoice choice(options.sandbox, project.matrix, env, project.selected.size());
    const Baseline baseline =
        take_baseline(workspace, env, {.with_sha1 = true, .progress = console.progress()});
    refuse_covered_own_files(project, baseline.snapshot, key);
    const Uncommitted uncommitted = find_uncommitted(baseline);
    if (!options.allow_dirty && !project.matrix.allow_dirty) refuse_uncommitted(uncommitted);
    record_baseline(output.record, baseline, uncommitted);
    results.emplace(project.results, workspace.root, project.selected);
    stage_and_run(context, baseline, uncommitted, key, choice, output);
    throw_if_interrupted();
  } catch (const Interrupted&) {
    output.reused.reset();
    output.record.reason = Reason::kInterrupted;
  } catch (const std::exception& error) {
    const Failure failure = as_failure(error);
    if (is_refusal(failure, output.record)) throw;
    record_failure(output, failure);
  }

  RunRecord& record = output.record;
  Reports reports = output.reused ? *output.reused
                                  : seal(output, std::chrono::steady_clock::now() - start, key.key);
  if (options.dotenv) reports.dotenv = dotenv_of(record, project.results);
  if (!results) results.emplace(project.results, workspace.root, project.selected);
  results->write(reports, output.written_logs);
  if (!output.reused) remember_run(workspace.state, record, reports);
  output.logs = std::move(reports.logs);
  print_summary(context, output, key);
  tell_github(context, output);
  for (const std::string& message : settle_rescues(workspace, true)) console.warn(message);
  return record;
}

}  // namespace verigate::runner
