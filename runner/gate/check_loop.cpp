#include "runner/gate/check_loop.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/command.hpp"
#include "runner/check/findings.hpp"
#include "runner/check/locate.hpp"
#include "runner/check/record.hpp"
#include "runner/output/check_log.hpp"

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
  context.console.command(open_section(context.console.platform(), check.name));
  context.console.print(
      "\n" + style.paint(Tone::kStrong, "==> " + check.name) + "  " +
      style.paint(Tone::kFaint, text.substr(0, size) + (size < text.size() ? " ..." : "")) + "\n");
}

sandbox::Observer observer_for(const matrix::Check& check, CheckLog& log, const Loop& loop) {
  const auto tick = [&check, &loop, start = std::chrono::steady_clock::now()] {
    const auto elapsed =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    loop.context.console.show_status("running " + check.name + " " +
                                     receipts::format_duration(elapsed));
  };
  return {.on_output =
              [&log, tick](std::string_view bytes) {
                log.add(bytes);
                tick();
              },
          .on_idle =
              [&log, tick] {
                log.pause();
                tick();
              },
          .cancelled = [] { return stop_signal() != 0; }};
}

/// GitLab refuses a report over 30 MB, and escaping grows text.
std::size_t room_for_tests(const matrix::Matrix& matrix) {
  const auto sharers = std::ranges::count_if(
      matrix.checks, [](const matrix::Check& check) { return !check.junit.empty(); });
  return (std::size_t{16} << 20U) / static_cast<std::size_t>(std::max<std::ptrdiff_t>(sharers, 1));
}

bool has_prerequisites(const matrix::Check& check, const receipts::RunRecord& run) {
  return std::ranges::all_of(check.needs, [&](const std::string& name) {
    return std::ranges::find(run.checks, name, &CheckRecord::name)->status ==
           receipts::Status::kPassed;
  });
}

sandbox::Outcome execute(const Loop& loop, const matrix::Check& check, CheckRecord& record,
                         RunOutput& output) {
  const auto& [context, isolation, guard, rescued] = loop;
  const Project& project = context.project;
  const sandbox::Command command = command_for(check, project, isolation, context.env);
  const sandbox::Policy policy = isolation.policies().policy_for(check, guard.latest());
  for (const auto& [name, value] : command.env) record.environment.push_back(name);
  record.read_only = is_read_only(check, project.matrix);
  record.paths = isolation.policies().differences(policy);
  const std::vector<PathPattern>& deny_write = project.placements.at(check.name).paths.deny_write;
  const std::set<fs::path> write_protected = isolation.policies().matches(deny_write);

  const ReportFiles reports(guard.tree(), project.workspace.matrix_folder, check.junit);

  announce(context, check);
  if (context.options.verbose) context.console.print(describe_dropped(context, command));
  CheckLog log(
      context.secrets, check.limits.output,
      [&](std::string_view text) { loop.context.console.stream(text); }, project.results);
  sandbox::Outcome outcome =
      isolation.backend().run(policy, command, observer_for(check, log, loop));
  if (!outcome.detail.empty()) log.add_note(outcome.detail);
  record_outcome(record, outcome);
  record_network(record, network_of(check, project.matrix), outcome, context.secrets);
  if (outcome.kind != Kind::kLost && stop_signal() == 0) {
    const std::string printed = log.excerpt();
    Imported imported = reports.import(context.secrets, room_for_tests(project.matrix));
    judge_tests(check, imported, printed, record, log);
    output.tests[check.name] = std::move(imported.cases);
    notice_created_paths(write_protected, isolation.policies().matches(deny_write), record, log);
    if (record.reason) {
      explain_if_failed({printed, outcome, command, policy, isolation.backend().guarantees(policy),
                         context.env, project.workspace.root, record.read_only},
                        record, log);
    }
    if (context.console.platform() == Platform::kGithub) {
      output.diagnostics[check.name] = find_diagnostics(
          printed, locator(isolation.baseline().snapshot, project.workspace.root, command.cwd));
    }
  }
  auto [text, digest, written] = log.finish();
  if (written) output.written_logs[check.name] = std::move(written);
  output.logs[check.name] = std::move(text);
  record.log = digest;
  context.console.command(close_section(context.console.platform(), check.name));
  record.output_bytes = log.bytes_seen();
  record.output_truncated = log.truncated();
  return outcome;
}

void run_check(const Loop& loop, const matrix::Check& check, CheckRecord& record,
               RunOutput& output) {
  const RunContext& context = loop.context;
  record.started_at = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  record.fingerprint_before = loop.isolation.baseline().fingerprint;
  const sandbox::Outcome outcome = execute(loop, check, record, output);
  throw_if_interrupted();
  if (outcome.kind == Kind::kSetupFailed) throw no_isolation(outcome.detail);
  if (outcome.kind == Kind::kLost) {
    throw Failure(ExitCode::kGateFailed,
                  "lost track of check " + named(check.name) + ": " + outcome.detail,
                  "Look for a full memory, a hung filesystem or a command that kills its parent, "
                  "and run again.");
  }
  record_boundary(record, loop.guard.inspect(), context.secrets);
}

void run_in_order(const Loop& loop, RunOutput& output) {
  const RunContext& context = loop.context;
  const std::vector<matrix::Check>& checks = context.project.matrix.checks;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    CheckRecord& record = output.record.checks.at(i);
    if (record.reason == Reason::kNotSelected) continue;
    throw_if_interrupted();
    if (!has_prerequisites(checks[i], output.record)) {
      record.reason = Reason::kPrerequisiteFailed;
      continue;
    }
    try {
      run_check(loop, checks[i], record, output);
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

}  // namespace

void run_checks(const Loop& loop, RunOutput& output) {
  const auto finish = [&] {
    const auto is_inspected = [](const CheckRecord& check) {
      return check.fingerprint_after || check.change_count > 0;
    };
    auto& checks = output.record.checks;
    const auto last = std::find_if(checks.rbegin(), checks.rend(), is_inspected);
    if (last != checks.rend()) record_boundary(*last, loop.guard.finish(), loop.context.secrets);
  };
  try {
    run_in_order(loop, output);
  } catch (const std::exception&) {
    finish();
    throw;
  }
  finish();
  output.change =
      report_changes(loop.guard, loop.rescued, loop.context.secrets, loop.context.console.style());
}

}  // namespace verigate::runner
