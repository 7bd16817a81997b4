#include "runner/gate/staging.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/gate/run_checks.hpp"
#include "runner/reuse/passes.hpp"
#include "runner/reuse/reuse_key.hpp"
#include "runner/workspace/isolated_view.hpp"
#include "runner/workspace/outputs.hpp"
#include "runner/workspace/rescue.hpp"
#include "sandbox/variables.hpp"

namespace verigate::runner {
namespace {

using matrix::WorkspaceMode;

void announce(const RunContext& context, const receipts::RunRecord& record) {
  const std::string mode = context.project.matrix.workspace == WorkspaceMode::kInPlace
                               ? ""
                               : ", " + record.policy.workspace;
  context.console.print(
      "verigate: " + receipts::count_of(context.project.selected.size(), "check") + " on " +
      receipts::abbreviated(record.fingerprint) + " (" +
      receipts::count_of(static_cast<std::uint64_t>(record.files), "file") + mode + "), sandbox " +
      record.sandbox.backend + ", network " + record.policy.network + "\n");
  std::vector<std::string> hidden;
  for (const auto& [path, access] : record.policy.paths) {
    if (access == "hidden" && path.starts_with("./") && hidden.size() < 5)
      hidden.push_back(receipts::one_line(path.substr(2)));
  }
  if (!hidden.empty() && record.sandbox.guarantees.at("nested_rules"))
    context.console.print("Checks see these as empty, unless they are 'readable': " +
                          receipts::join(hidden, ", ") + "\n");
  for (const std::string& name : sandbox::withheld_variables(context.env)) {
    context.console.warn(
        named(name) +
        " seems to hold a credential, so only checks that list it under 'pass-env' get it");
  }
}

Rescue rescue(const RunContext& context, const Baseline& baseline, const Uncommitted& uncommitted) {
  if (context.project.matrix.workspace != WorkspaceMode::kInPlace) return {};
  Rescue saved = save_uncommitted(context.project.workspace, baseline, uncommitted);
  if (saved.warning) context.console.warn(*saved.warning);
  // Said now, because a gate that is killed can say nothing.
  if (saved.folder && saved.files > 0) {
    context.console.print(
        context.console.style().paint(
            receipts::Tone::kFaint,
            "Saved " + receipts::count_of(saved.files, "uncommitted file") +
                " until the run ends. If it is killed: " +
                restore_command(*saved.folder, context.project.workspace, false)) +
        "\n");
  }
  return saved;
}

bool reuse(const RunContext& context, const LoadedKey& key, RunOutput& output) {
  const matrix::Matrix& matrix = context.project.matrix;
  // Only a run makes the outputs that the matrix promises.
  if (matrix.workspace == WorkspaceMode::kIsolated && !matrix.outputs.empty()) return false;
  auto pass = find_pass(context.project.workspace.state, output.record, key.key);
  if (!pass) return false;
  output = {.record = std::move(pass->record), .reused = std::move(pass->reports)};
  context.console.print("verigate: reusing the run of " +
                        receipts::format_time(output.record.started_at) +
                        ", which passed on the same files under the same conditions\n");
  return true;
}

bool is_invalid(const receipts::RunRecord& record) {
  return std::ranges::count(record.checks, receipts::Status::kInvalid,
                            &receipts::CheckRecord::status) > 0;
}

}  // namespace

void stage_and_run(const RunContext& context, const Baseline& baseline,
                   const Uncommitted& uncommitted, const LoadedKey& key, BackendChoice& choice,
                   RunOutput& output) {
  const Project& project = context.project;
  const Isolation isolation(project, baseline, project.selected_checks(), key.file, context.env,
                            choice, context.console);
  isolation.describe(output.record, context.env);
  const ReuseKey conditions(project, isolation, context.env, output.record);
  output.record.conditions = conditions.digest(key.key);
  if (context.options.reuse && reuse(context, key, output)) return;
  announce(context, output.record);

  const Rescue rescued = rescue(context, baseline, uncommitted);
  Guard guard = isolation.make_guard(context.console.progress());
  for (CheckResult& result : run_checks(project, isolation, guard, context.env,
                                        {context.console, context.secrets, context.options.verbose},
                                        context.options.fail_fast)) {
    const std::string name = result.record.name;
    auto& record = *std::ranges::find(output.record.checks, name, &receipts::CheckRecord::name);
    result.record.approvals = std::move(record.approvals);
    record = std::move(result.record);
    if (record.log) output.logs[name] = std::move(result.log.text);
    if (result.log.written) output.written_logs[name] = std::move(result.log.written);
    output.tests[name] = std::move(result.tests);
    output.diagnostics[name] = std::move(result.diagnostics);
    if (result.failure) throw Failure(*result.failure);
  }
  throw_if_interrupted();
  output.change = report_changes(guard, rescued.folder, context.secrets, context.console.style());
  output.record.conditions = conditions.digest(key.key);
  if (!guard.has_view() || is_invalid(output.record)) return;
  std::set<std::string> left_out = isolation.policies().protected_paths();
  for (const fs::path& place : guard.hook_places())
    left_out.insert(project.workspace.relative(place).value_or(""));
  for (const std::string& warning : copy_outputs_back(project.workspace, baseline, guard.tree(),
                                                      project.matrix.outputs, left_out))
    context.console.warn(warning);
}

}  // namespace verigate::runner
