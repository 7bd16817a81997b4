#include "runner/gate/check_loop.hpp"

#include "receipts/text.hpp"
#include "runner/gate/check_command.hpp"
#include "runner/gate/check_record.hpp"
#include "runner/output/check_log.hpp"
#include "runner/signals.hpp"
#include "runner/workspace/read_only.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;
using receipts::Reason;
using receipts::Tone;
using Kind = sandbox::Outcome::Kind;

void announce(const RunContext& context, const matrix::Check& check) {
  constexpr std::size_t kShownBytes = 120;
  const std::string text =
      redacted(context.secrets, receipts::printable(command_text(check.command)));
  const std::size_t size = std::min(text.find('\n'), receipts::character_start(text, kShownBytes));
  const receipts::Style style = context.console.style();
  context.console.print(
      "\n" + style.paint(Tone::kStrong, "==> " + check.name) + "  " +
      style.paint(Tone::kFaint, text.substr(0, size) + (size < text.size() ? " ..." : "")) + "\n");
}

sandbox::Observer observer_for(const matrix::Check& check, CheckLog& log, Console& console) {
  const auto show_elapsed = [&check, &console, start = std::chrono::steady_clock::now()] {
    const auto elapsed =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    console.show_status("running " + check.name + " " + receipts::format_duration(elapsed));
  };
  return {.on_output =
              [&log, show_elapsed](std::string_view bytes) {
                log.add(bytes);
                show_elapsed();
              },
          .on_idle =
              [&log, show_elapsed] {
                log.pause();
                show_elapsed();
              },
          .cancelled = [] { return stop_signal() != 0; }};
}

sandbox::Outcome execute(const RunContext& context, const Stage& stage, const matrix::Check& check,
                         CheckRecord& record, receipts::Logs& logs) {
  const Project& project = context.project;
  const sandbox::Command command =
      command_for(check, project, stage.survey, context.env, stage.confined);
  for (const auto& [name, value] : command.env) record.environment.push_back(name);
  record.read_only =
      check.read_only || project.matrix.workspace == matrix::WorkspaceMode::kReadOnly;
  const sandbox::Policy policy =
      record.read_only ? stage.confinement.policy(read_only_rules(
                             stage.guard.latest(), project.workspace.root, command.cwd))
                       : stage.confinement.policy();

  announce(context, check);
  CheckLog log(context.secrets, check.limits.output,
               [&](std::string_view text) { context.console.stream(text); });
  sandbox::Outcome outcome =
      stage.backend.run(policy, command, observer_for(check, log, context.console));
  if (!outcome.detail.empty()) log.add_note(outcome.detail);
  record.log = receipts::sha256(logs[check.name] = log.finish());
  record.output_bytes = log.bytes_seen();
  record.output_truncated = log.truncated();
  return outcome;
}

void run_check(const RunContext& context, const Stage& stage, const matrix::Check& check,
               CheckRecord& record, RunOutput& output) {
  record.started_at = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  record.fingerprint_before = stage.survey.fingerprint;
  const sandbox::Outcome outcome = execute(context, stage, check, record, output.logs);
  record_outcome(record, outcome);
  throw_if_interrupted();
  if (outcome.kind == Kind::kSetupFailed) throw no_isolation(outcome.detail);
  if (outcome.kind == Kind::kLost) {
    throw Failure(ExitCode::kGateFailed,
                  "lost track of check " + named(check.name) + ": " + outcome.detail,
                  "Look for a full memory, a hung filesystem or a command that kills its parent, "
                  "and run again.");
  }
  const Boundary boundary = stage.guard.inspect();
  record_boundary(record, boundary, context.secrets);
  if (record.reason != Reason::kWorkspaceChanged || boundary.changed_outside) return;
  const bool with_patch = context.project.matrix.workspace == matrix::WorkspaceMode::kIsolated;
  output.change =
      report_changes(boundary.difference.changes, {stage.survey, stage.guard, stage.rescued},
                     with_patch, context.secrets, context.console.style());
}

}  // namespace

void run_checks(const RunContext& context, const Stage& stage, RunOutput& output) {
  const std::vector<matrix::Check>& checks = context.project.matrix.checks;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    CheckRecord& record = output.record.checks.at(i);
    if (record.reason == Reason::kNotSelected) continue;
    throw_if_interrupted();
    try {
      run_check(context, stage, checks[i], record, output);
    } catch (const std::exception&) {
      // Whatever its exit status was, nobody has looked at what it left behind.
      if (record.status != receipts::Status::kError &&
          record.status != receipts::Status::kInvalid) {
        record_error(record, stop_signal() != 0 ? Reason::kInterrupted : Reason::kGateFailed);
      }
      throw;
    }
    if (record.reason == Reason::kWorkspaceChanged || (record.reason && context.options.fail_fast))
      return;
  }
}

}  // namespace verigate::runner
