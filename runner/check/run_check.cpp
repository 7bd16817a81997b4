#include "runner/check/run_check.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/command.hpp"
#include "runner/check/failure_hints.hpp"
#include "runner/check/service_logs.hpp"
#include "runner/check/test_reports.hpp"
#include "runner/check/withheld.hpp"
#include "runner/output/check_log.hpp"

namespace verigate::runner {
namespace {

using receipts::Tone;
using Kind = sandbox::Outcome::Kind;

void announce(const matrix::Check& check, const CheckIo& io) {
  constexpr std::size_t kShownBytes = 120;
  std::string text = redacted(io.secrets, receipts::printable(command_text(check.command)));
  if (!runs_on_host(check)) text = receipts::join({"in ", check.image, ": ", text}, "");
  const std::size_t size = std::min(text.find('\n'), receipts::character_start(text, kShownBytes));
  const receipts::Style style = io.console.style();
  io.console.command(open_section(io.console.platform(), check.name));
  io.console.print(
      "\n" + style.paint(Tone::kStrong, "==> " + check.name) + "  " +
      style.paint(Tone::kFaint, text.substr(0, size) + (size < text.size() ? " ..." : "")) + "\n");
}

/// The output of a check and of its services.
struct Logs {
  CheckLog own;
  ServiceLogs services;
};

sandbox::Observer observer_for(const matrix::Check& check, Logs& logs, Console& console) {
  const auto started = std::make_shared<bool>(check.services.empty());
  const auto tick = [&, started, start = std::chrono::steady_clock::now()] {
    const auto elapsed =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    console.show_status((*started ? "running " : "starting the services of ") + check.name + " " +
                        receipts::format_duration(elapsed));
  };
  return {.on_output =
              [&logs, &console, tick](std::string_view bytes) {
                console.learn_colours(bytes);
                logs.own.add(bytes);
                tick();
              },
          .on_idle =
              [&logs, tick] {
                logs.own.pause();
                tick();
              },
          .cancelled = [] { return stop_signal() != 0; },
          .on_service_output = std::bind_front(&ServiceLogs::add, &logs.services),
          .on_start = [started] { *started = true; }};
}

/// After these endings nothing that the command left is worth reading.
void throw_if_cut_short(const matrix::Check& check, const CheckSandbox& box,
                        const sandbox::Outcome& outcome) {
  if (outcome.kind == Kind::kCancelled || stop_signal() != 0) throw Interrupted();
  if (outcome.kind == Kind::kSetupFailed) throw box.refusal(outcome.detail);
  if (outcome.kind != Kind::kLost) return;
  throw Failure(
      ExitCode::kGateFailed,
      "lost track of check " + named(check.name) + ": " + receipts::one_line(outcome.detail),
      box.policy.image
          ? "See that the engine is running and that nothing else stops its containers, and run "
            "again."
          : "Look for a full memory, a hung filesystem or a command that kills its parent, "
            "and run again.");
}

void note_tests(const matrix::Check& check, Imported imported, Tally tally, CheckLog& log,
                CheckResult& result) {
  result.facts.tests = imported.counts;
  if (imported.counts.total == 0) result.facts.tally = tally;
  result.facts.missing_reports = imported.missing.size();
  result.facts.unusable_reports = imported.unusable.size();
  if (imported.missing.size() < check.junit.size()) result.record.tests = imported.counts;
  constexpr std::size_t kNamed = 10;
  for (const std::span problems : {std::span(imported.missing), std::span(imported.unusable)}) {
    for (const std::string& problem : problems.first(std::min(problems.size(), kNamed)))
      log.add_note(problem);
  }
  for (const std::string& note : imported.notes) log.add_note(note);
  result.tests = std::move(imported.cases);
}

/// No mount can cover a path that is not there yet, so `deny-write` compares its matches.
void note_created_paths(const std::set<fs::path>& before, const std::set<fs::path>& after,
                        CheckLog& log, CheckResult& result) {
  const auto created =
      std::ranges::find_if(after, [&](const fs::path& path) { return !before.contains(path); });
  if (created == after.end()) return;
  log.add_note("the check created " + named(for_display(*created)) +
               ", which 'deny-write' names. Remove it.");
  result.record.denial = receipts::Denial::kFileWrite;
  result.facts.created_protected_path = true;
}

void note_hint(const std::optional<Hint>& hint, CheckLog& log, CheckResult& result) {
  if (!hint) return;
  log.add_note(hint->text);
  result.record.denial = hint->kind;
  result.facts.out_of_files = hint->out_of_files;
}

/// Runs the command, and gathers every fact but the state of the workspace.
void execute(const matrix::Check& check, const Project& project, const Isolation& isolation,
             const Guard& guard, const Environment& env, const CheckIo& io, Logs& logs,
             CheckResult& result) {
  CheckLog& log = logs.own;
  const fs::path& root = project.workspace.root;
  sandbox::Command command = command_for(check, project, isolation, env);
  command.watched = guard.git_marks();
  const CheckSandbox box = isolation.sandbox_for(check, guard.latest());
  for (const auto& [name, value] : command.env) result.record.environment.push_back(name);
  result.record.read_only = box.read_only;
  box.describe(check, result.record);
  result.record.paths = isolation.policies().differences(box.policy);
  const std::vector<PathPattern>& deny_write = project.placements.at(check.name).paths.deny_write;
  const std::set<fs::path> write_protected = isolation.policies().matches(deny_write);
  const ReportFiles reports(guard.tree(), project.workspace.matrix_folder, check.junit);
  if (io.verbose) io.console.print(describe_dropped(env, command, io.secrets));

  const auto tally = std::make_shared<TallyReader>();
  log.listen([tally](std::string_view text) { tally->add(text); });
  const sandbox::Outcome& outcome = result.facts.outcome =
      box.backend.run(box.policy, command, observer_for(check, logs, io.console));
  if (!outcome.detail.empty()) log.add_note(outcome.detail);
  record_outcome(result.record, outcome, check.network.connect, network_of(check, project.matrix),
                 io.secrets);
  throw_if_cut_short(check, box, outcome);

  const std::string printed = with_own_paths(log.excerpt(), project.workspace);
  tally->add(log.held_back());
  const bool is_served = outcome.kind != Kind::kServiceFailed;
  Imported imported = reports.import(io.secrets, room_for_tests(project.matrix));
  // A missing report would only distract from the service.
  if (is_served || imported.counts.total > 0)
    note_tests(check, std::move(imported), tally->finish(), log, result);
  for (const std::string& line : logs.services.explain(outcome)) log.add_note(line);
  if (is_served && !outcome.succeeded() && !outcome.services.empty())
    log.add_note("what its services said is in " + logs.services.places() + ".");
  if (outcome.succeeded()) {
    if (const auto note =
            note_on_skips(result.facts.tests.skipped, result.tests, printed, env, command))
      log.add_note(*note);
  }
  note_created_paths(write_protected, isolation.policies().matches(deny_write), log, result);
  if (!outcome.succeeded() && outcome.kind != Kind::kOverLimit) {
    const FailedCommand failed = {
        box, printed, outcome, command, env, root, project.workspace.original};
    note_hint(logs.services.hint(failed, project.workspace), log, result);
  }
  if (io.console.platform() == Platform::kGithub)
    result.diagnostics =
        find_diagnostics(printed, locator(guard.baseline().snapshot, root, command.cwd));
}

void keep_logs(Logs& logs, CheckResult& result) {
  result.other_logs = logs.services.finish(result.facts.outcome, result.record);
  CheckLog& log = logs.own;
  result.log = log.finish();
  result.record.log = result.log.digest;
  result.record.output_bytes = log.bytes_seen();
  result.record.output_truncated = log.truncated();
}

/// Notes what a step throws. The first fault is the one that is reported.
template <typename Step>
void attempt(CheckResult& result, const Step& step) {
  try {
    step();
  } catch (const Interrupted&) {
    result.facts.interrupted = true;
  } catch (const std::exception& error) {
    if (!result.failure) result.failure = as_failure(error);
  }
}

}  // namespace

std::size_t room_for_tests(const matrix::Matrix& matrix) {
  const auto sharers = std::ranges::count_if(
      matrix.checks, [](const matrix::Check& check) { return !check.junit.empty(); });
  return (std::size_t{16} << 20U) / static_cast<std::size_t>(std::max<std::ptrdiff_t>(sharers, 1));
}

CheckResult run_check(const matrix::Check& check, const Project& project,
                      const Isolation& isolation, Guard& guard, const Environment& env,
                      const CheckIo& io) {
  CheckResult result = {.record = skipped_record(check, receipts::Reason::kRunStopped)};
  result.record.started_at =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  result.record.attempts = 1;
  result.record.fingerprint_before = guard.baseline().fingerprint;
  const auto show = [&](std::string_view text) { io.console.stream(text); };
  Logs logs = {{io.secrets, check.limits.output, show, project.results},
               {check, io.secrets, project.results}};
  announce(check, io);
  attempt(result, [&] { execute(check, project, isolation, guard, env, io, logs, result); });
  attempt(result, [&] { keep_logs(logs, result); });
  io.console.forget_colours();
  io.console.command(close_section(io.console.platform(), check.name));
  if (!result.failure && !result.facts.interrupted)
    attempt(result, [&] {
      judge(check, guard.inspect(result.facts.outcome.watched_written), io.secrets, result);
    });
  record_verdict(check, result);
  return result;
}

}  // namespace verigate::runner
