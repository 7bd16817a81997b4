#include "runner/gate/gate.hpp"

#include <unistd.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/gate/check_command.hpp"
#include "runner/gate/check_record.hpp"
#include "runner/gate/preconditions.hpp"
#include "runner/gate/staging.hpp"
#include "runner/output/secrets.hpp"
#include "runner/signals.hpp"
#include "runner/store/results.hpp"
#include "runner/version.hpp"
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
      .sandbox = {.backend = "none"}};
  for (const matrix::Check& check : project.matrix.checks) {
    record.checks.push_back(
        runner::initial_record(check, std::ranges::count(project.selected, check.name) > 0));
  }
  return record;
}

void record_survey(RunRecord& record, const Survey& survey, const Uncommitted& uncommitted) {
  const auto& repository = survey.coverage.scopes.at("").repository;
  record.fingerprint = survey.fingerprint;
  record.files = std::ssize(survey.baseline.files);
  record.dirty = !uncommitted.empty();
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

void print_change(const RunContext& context, const RunOutput& output) {
  Console& console = context.console;
  if (!output.change.diff.empty()) console.print("\n" + output.change.diff);
  for (const CheckRecord& check : output.record.checks) {
    if (check.status == receipts::Status::kInvalid)
      console.print_to(STDERR_FILENO, "\n" + receipts::explain_change(check));
  }
  if (output.change.why_no_patch)
    console.warn("there is no patch, because " + *output.change.why_no_patch);
  if (!output.change.patch) return;
  const fs::path& root = context.project.workspace.root;
  const bool at_root = for_display(root) == ".";
  const fs::path patch = context.project.results / kPatchFile;
  // Below the root, git would skip the patch's other paths without a word.
  const std::string command = at_root ? "git apply " + receipts::shell_word(for_display(patch))
                                      : "git -C " + receipts::shell_word(root.native()) +
                                            " apply " + receipts::shell_word(patch.native());
  console.print("Your files are untouched. To take the change: " + receipts::one_line(command) +
                "\n");
}

void print_summary(const RunContext& context, const RunOutput& output, const LoadedKey& key) {
  Console& console = context.console;
  const receipts::Style style = console.style();
  console.print(failure_excerpts(output.record, output.logs, style));
  print_change(context, output);
  if (output.failure) console.print_to(STDERR_FILENO, "\n" + message_of(*output.failure));
  console.print("\n" + table_of(output.record, style) + "\n" + verdict_of(output.record, style));
  std::string receipt =
      "Receipt: " + receipts::one_line(for_display(context.project.results / kReceiptFile));
  if (key.machine_only)
    receipt += " (only this machine can verify it; set VERIGATE_KEY to share it)";
  console.print(receipt + "\n");
}

}  // namespace

RunRecord run_gate(const Project& project, const RunOptions& options, const Environment& env,
                   Console& console) {
  const auto start = std::chrono::steady_clock::now();
  const Workspace& workspace = project.workspace;
  const LoadedKey key = signing_key(options.key_file, env);
  refuse_key_in_environment(project.matrix.checks, key, env);
  const SecretFinder secrets(secrets_of(project.matrix, key.key.secret, env),
                             project.matrix.redact);
  const RunContext context = {project, options, env, secrets, console};
  RunOutput output = {.record = initial_record(project)};

  catch_stop_signals();
  const os::Fd lock = lock_folder(workspace.root, "workspace");
  for (const std::string& message : settle_rescues(workspace, false)) console.warn(message);
  remove_stale_view(workspace);
  std::optional<Results> results;
  try {
    const Survey survey =
        take_survey(workspace, env, {.with_sha1 = true, .progress = context.progress()});
    refuse_covered_own_files(project, survey.baseline, key);
    const Uncommitted uncommitted = find_uncommitted(survey);
    if (!options.allow_dirty && !project.matrix.allow_dirty) refuse_uncommitted(uncommitted);
    record_survey(output.record, survey, uncommitted);
    results.emplace(project.results, workspace.root, project.selected);
    stage_and_run(context, survey, uncommitted, key.file, output);
    throw_if_interrupted();
  } catch (const Interrupted&) {
    output.record.reason = Reason::kInterrupted;
  } catch (const std::exception& error) {
    const Failure failure = as_failure(error);
    if (is_refusal(failure, output.record)) throw;
    record_failure(output, failure);
  }

  RunRecord& record = output.record;
  record.duration =
      std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  if (output.change.patch) record.patch = receipts::sha256(*output.change.patch);
  conclude(record);
  if (!results) results.emplace(project.results, workspace.root, project.selected);
  results->write(record, output.logs, output.change.patch, key.key);
  print_summary(context, output, key);
  for (const std::string& message : settle_rescues(workspace, true)) console.warn(message);
  return record;
}

}  // namespace verigate::runner
