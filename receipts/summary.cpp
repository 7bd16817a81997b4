#include "receipts/summary.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

/// For a check or a service.
std::string how_it_ended(const auto& check) {
  if (!check.signal) return "exit " + std::to_string(check.exit_code.value_or(0));
  const char* name = sigabbrev_np(static_cast<int>(*check.signal));
  const std::string text =
      "killed by " +
      (name != nullptr ? "SIG" + std::string(name) : "signal " + std::to_string(*check.signal));
  return *check.signal == SIGSYS ? text + " (the sandbox refuses 32-bit system calls)" : text;
}

std::string failed_tests(const CheckRecord& check) {
  const TestCounts tests = check.tests.value_or(TestCounts{});
  return std::to_string(tests.failed) + " of " +
         count_of(static_cast<std::uint64_t>(tests.total), "test") + " failed";
}

std::string harmless_effects(const CheckRecord& check) {
  std::vector<std::string> notes;
  if (is_flaky(check))
    notes.push_back("flaky: it passed on try " + std::to_string(check.attempts.value_or(0)));
  if (check.carried) notes.push_back("carried from " + format_time(check.carried->started_at));
  if (check.tests)
    notes.push_back(count_of(static_cast<std::uint64_t>(check.tests->total), "test"));
  if (!check.touched.empty())
    notes.push_back("touched " +
                    some_of(check.touched, static_cast<std::size_t>(check.touched_count), 1));
  if (!check.caches.empty()) notes.push_back("new cache " + some_of(check.caches, 0, 1));
  for (const ServiceRecord& service : services_of(check)) {
    if (service.status == Fate::kKilled) notes.push_back(fate_of(service));
    if (service.output_truncated)
      notes.push_back("the log of service '" + one_line(service.name) + "' is cut short");
  }
  return join(notes, "; ");
}

std::string failed_service(const CheckRecord& check) {
  const std::span services = services_of(check);
  const auto failed = std::ranges::find_if(services, &ServiceRecord::failed);
  return name_of(Reason::kServiceFailed) +
         (failed == services.end() ? "" : ": " + fate_of(*failed));
}

std::string too_few_tests(const CheckRecord& check) {
  const TestCounts tests = check.tests.value_or(TestCounts{});
  return join({name_of(Reason::kTooFewTests), ": ", std::to_string(tests.total - tests.skipped),
               " ran and ", std::to_string(tests.skipped), " were skipped, and 'min-tests' is ",
               std::to_string(check.min_tests.value_or(0))},
              "");
}

std::string why_no_pass(const CheckRecord& check, Reason reason) {
  switch (reason) {
    case Reason::kCheckFailed:
      return how_it_ended(check) +
             (check.tests && check.tests->failed > 0 ? "; " + failed_tests(check) : "");
    case Reason::kTimedOut:
      return "over its " + format_duration(check.timeout) +
             " limit; raise 'timeout' if it needs longer";
    case Reason::kWorkspaceChanged:
      if (check.change_count == 0) return "it may have seen a change from outside";
      return count_of(static_cast<std::uint64_t>(check.change_count), "path") + " changed";
    case Reason::kCommandNotStarted: return "the command could not be started";
    case Reason::kIsolationUnavailable: return "the sandbox could not be set up";
    case Reason::kGateFailed: return "the gate itself failed";
    case Reason::kInterrupted: return "interrupted";
    case Reason::kNotSelected: return "not selected";
    case Reason::kRunStopped: return "the run had stopped";
    case Reason::kLimitExceeded:
      return "over its '" + one_line(check.limit.value_or("")) +
             "' limit; raise that under 'limits' if it needs more";
    case Reason::kProtectedPathCreated: return "it created a path that 'deny-write' names";
    case Reason::kNoTestsCollected:
      return "NoTestsCollected; set 'allow-zero-tests' if that is meant";
    case Reason::kTestsFailed: return "exit 0, but " + failed_tests(check);
    case Reason::kReportUnusable: return "its JUnit report is missing or unusable";
    case Reason::kPrerequisiteFailed: return "a check that it needs did not pass";
    case Reason::kUpToDate: return "up to date";
    case Reason::kSetupFailed: return "the set-up failed";
    case Reason::kServiceFailed: return failed_service(check);
    case Reason::kTooFewTests: return too_few_tests(check);
  }
  return "";
}

std::string what_changed(const CheckRecord& check) {
  const std::string name = "check '" + one_line(check.name) + "'";
  if (check.git_moved.value_or(false))
    return "files were written while git switched, stashed or reset, during " + name;
  return check.changed_outside ? "the workspace was changed from outside during the run"
                               : name + " left the workspace changed";
}

Tone tone_of(const CheckRecord& check) {
  if (is_flaky(check) || is_excused(check)) return Tone::kWarning;
  if (went_wrong(check)) return Tone::kBad;
  return check.status == Status::kPassed ? Tone::kGood : Tone::kFaint;
}

std::string sandbox_of(const SandboxRecord& sandbox) {
  std::vector<std::string> lacking;
  for (const auto& [name, enforced] : sandbox.guarantees) {
    if (!enforced) lacking.push_back(name);
  }
  if (lacking.size() == sandbox.guarantees.size()) return sandbox.backend + " (nothing enforced)";
  return sandbox.backend + (lacking.empty() ? "" : " (not enforced: " + join(lacking, ", ") + ")");
}

/// What one check had beyond the run's sandbox.
void add_rows(const CheckRecord& check, const auto& row) {
  if (check.carried) row("carried", check.name + ": " + origin_of(*check.carried));
  std::size_t number = 0;
  for (const Attempt& attempt : earlier_attempts_of(check))
    row("tried", attempt_label(check.name, ++number) + ": " + outcome_of(attempt));
  for (const auto& [rule, by] : check.approvals)
    row("approved", join({check.name, ": ", rule, " (", by, ")"}, ""));
  if (check.network && !check.network->allowed.empty())
    row("allowed", check.name + ": " + join(check.network->allowed, ", "));
  if (check.network && !check.network->denied.empty())
    row("denied", check.name + ": " + join(check.network->denied, ", "));
  if (check.network && check.network->connect)
    row("connect", check.name + ": " + join(*check.network->connect, ", "));
  for (const ServiceRecord& service : services_of(check))
    row("service", check.name + ": " + fate_of(service));
  if (const auto& image = check.image)
    row("image",
        join({check.name, ": ", image->name, " (", image->digest, ", ", image->engine, ")"}, ""));
}

std::string cause_of_result(const RunRecord& record) {
  const std::vector<std::string> failed = names_where(record, fails_the_run);
  const auto passed = std::ranges::count(record.checks, Status::kPassed, &CheckRecord::status);
  const std::string of_all = " of " + count_of(record.checks.size(), "check");
  if (!record.reason && passed == 0 && std::ranges::none_of(record.checks, is_excused))
    return "no check falls to shard " + one_line(record.shard.value_or(""));
  const auto carried = std::ranges::count_if(
      record.checks, [](const CheckRecord& check) { return check.carried.has_value(); });
  if (!record.reason)
    return join({std::to_string(passed), of_all, " passed",
                 carried > 0 ? ", " + std::to_string(carried) + " carried" : ""},
                "");
  if (record.reason == Reason::kSetupFailed) return join(failed, ", ") + " failed, so no check ran";
  if (record.reason != Reason::kCheckFailed)
    return name_of(*record.reason) + (failed.empty() ? "" : " in " + failed.back());
  if (!failed.empty())
    return join({std::to_string(failed.size()), of_all, " failed: ", join(failed, ", ")}, "");
  const std::vector<std::string> unmet = names_where(record, [](const CheckRecord& check) {
    return check.reason == Reason::kPrerequisiteFailed && !is_excused(check);
  });
  return join({std::to_string(unmet.size()), of_all,
               " did not run, for need of one that failed: ", join(unmet, ", ")},
              "");
}

}  // namespace

std::string Style::paint(Tone tone, std::string_view text) const {
  constexpr std::array kCodes = {"32", "31", "33", "1", "2"};
  if (!colour) return std::string(text);
  return std::string("\033[") + kCodes.at(static_cast<std::size_t>(tone)) + "m" +
         std::string(text) + "\033[0m";
}

bool went_wrong(const CheckRecord& check) {
  return check.status != Status::kPassed && check.status != Status::kSkipped;
}

bool fails_the_run(const CheckRecord& check) { return went_wrong(check) && !is_excused(check); }

std::vector<std::string> names_where(const RunRecord& record, bool (*test)(const CheckRecord&)) {
  std::vector<std::string> names;
  for (const CheckRecord& check : steps_and_checks(record)) {
    if (test(check)) names.push_back(one_line(check.name));
  }
  return names;
}

std::string last_lines(std::string_view log, std::size_t most) {
  constexpr std::size_t kLineBytes = 400;
  std::string text;
  log = log.substr(0, log.find_last_not_of('\n') + 1);
  for (std::size_t count = 0; count < most && !log.empty(); ++count) {
    const std::size_t start = log.rfind('\n') + 1;
    const std::string_view line = log.substr(start);
    const std::string_view shown = line.substr(0, character_start(line, kLineBytes));
    text.insert(0, "  " + std::string(shown) + (shown.size() < line.size() ? "...\n" : "\n"));
    log = log.substr(0, start == 0 ? 0 : start - 1);
  }
  return text;
}

std::string abbreviated(const Digest& digest) {
  constexpr std::size_t kDigits = 12;
  return digest.hex().substr(0, kDigits);
}

std::string origin_of(const Carried& carried) {
  return join({"from the run of ", format_time(carried.started_at), " on ",
               abbreviated(carried.fingerprint)},
              "");
}

std::string fate_of(const ServiceRecord& service) {
  constexpr std::array kPhrases = {
      "was not started",       "was stopped",     "ignored SIGTERM and was killed",
      "found its port in use", "was never ready", "ended early"};
  return join({"service '", one_line(service.name), "' ",
               kPhrases.at(static_cast<std::size_t>(service.status)),
               service.exit_code || service.signal ? " (" + how_it_ended(service) + ")" : ""},
              "");
}

std::string detail_of(const CheckRecord& check) {
  if (!check.reason) return harmless_effects(check);
  std::string text = why_no_pass(check, *check.reason);
  if (const std::int64_t tries = check.attempts.value_or(1); tries > 1)
    text += "; tried " + std::to_string(tries) + " times";
  return is_excused(check) ? text + "; allowed to fail" : text;
}

std::string outcome_of(const Attempt& attempt) {
  return join(
      {name_of(attempt.status), " (",
       attempt.reason == Reason::kCheckFailed ? how_it_ended(attempt) : name_of(attempt.reason),
       ")"},
      "");
}

std::string explain_change(const CheckRecord& check) {
  constexpr std::size_t kListed = 20;
  const auto is_gits = [](const Change& change) {
    return ("/" + change.path).find("/.git/") != std::string::npos;
  };
  std::string text = name_of(Reason::kWorkspaceChanged) + ": " + what_changed(check) + "\n";
  const std::size_t listed = std::min(check.changes.size(), kListed);
  bool unreadable = false;
  for (const Change& change : std::span(check.changes).first(listed)) {
    text += "  " + padded(name_of(change.kind), sizeof "modified ") + one_line(change.path);
    text += change.unreadable ? " (cannot be read: " + one_line(*change.unreadable) + ")\n" : "\n";
    unreadable = unreadable || change.unreadable;
  }
  if (const auto more = check.change_count - static_cast<std::int64_t>(listed); more > 0) {
    text += "  and " + std::to_string(more) + " more\n";
  }
  if (check.git_moved.value_or(false))
    return text +
           "The checks may have read other files than these. Switch, stash or reset in another\n"
           "worktree, or wait for the run to end; then run again.\n";
  if (check.changed_outside)
    return text +
           "You or another program edited files; saving one unchanged, or chmod, counts too.\n"
           "Leave the files alone during a run, and run again.\n";
  if (std::ranges::all_of(check.changes, is_gits))
    return text +
           "That is git's own state. Undo the change, and have the check use a repository of its "
           "own.\n";
  if (unreadable) text += "The gate cannot vouch for a file that it cannot read.\n";
  return text +
         "Run generators and formatters first and commit what they write, or ignore the path in\n"
         ".gitignore or under 'ignore:' in the matrix. If you or another program edited files\n"
         "during the run, just run again.\n";
}

std::string headline(const RunRecord& record) {
  const auto clause = [&](const char* lead, bool (*test)(const CheckRecord&)) {
    const std::vector<std::string> names = names_where(record, test);
    return names.empty() ? "" : lead + join(names, ", ");
  };
  return join({cause_of_result(record), clause("; flaky: ", is_flaky),
               clause("; allowed to fail: ", is_excused)},
              "");
}

std::string table_of(const RunRecord& record, Style style) {
  constexpr std::size_t kTimeWidth = 7;
  std::size_t name_width = 0;
  for (const CheckRecord& check : steps_and_checks(record))
    name_width = std::max(name_width, check.name.size());
  std::string text;
  for (const CheckRecord& check : steps_and_checks(record)) {
    std::string time = check.started_at ? format_duration(check.duration) : "-";
    time.insert(0, kTimeWidth - std::min(kTimeWidth, time.size()), ' ');
    const std::string detail = detail_of(check);
    text += "  " + style.paint(tone_of(check), padded(name_of(check.status), sizeof "timeout "));
    text += padded(one_line(check.name), name_width + 1) + time;
    text += detail.empty() ? "\n" : "  " + detail + "\n";
  }
  return text;
}

std::string failed_cases(const std::vector<TestCase>& cases, std::size_t most) {
  constexpr std::size_t kNameBytes = 300;
  std::string text;
  for (const TestCase& item : cases) {
    if (!item.failed()) continue;
    if (most-- == 0) return text + "...\n";
    const std::string name = item.classname + (item.classname.empty() ? "" : " > ") + item.name;
    const std::string& why = item.message.empty() ? item.body : item.message;
    text += one_line(name.substr(0, character_start(name, kNameBytes))) + "\n" +
            last_lines(printable(why.substr(0, why.find('\n'))), 1);
  }
  return text;
}

std::string verdict_of(const RunRecord& record, Style style) {
  constexpr std::array kWords = {"PASSED", "FAILED", "INVALID"};
  const Tone tone = record.result == Result::kPassed ? Tone::kGood : Tone::kBad;
  return style.paint(tone, kWords.at(static_cast<std::size_t>(record.result))) + "  " +
         headline(record) + " (" + format_duration(record.duration) + ")\n";
}

std::string describe(const RunRecord& record, Style style) {
  std::vector<std::string> origin = record.matrix.flags;
  if (record.matrix.file) origin.insert(origin.begin(), *record.matrix.file);
  std::string text = verdict_of(record, style) + "\n" + table_of(record, style) + "\n";
  for (const CheckRecord& check : steps_and_checks(record)) {
    if (check.change_count > 0) text += explain_change(check) + "\n";
  }
  const auto row = [&](const char* label, const std::string& value) {
    text += padded(label, sizeof "fingerprint ") + one_line(value) + "\n";
  };
  row("fingerprint", record.fingerprint.hex());
  row("files",
      std::to_string(record.files) + ", " +
          (record.source ? "a clean checkout of the " + *record.source : record.policy.workspace));
  row("commit", record.commit.value_or(record.dirty ? "none (uncommitted changes)" : "none"));
  if (record.unbound) row("no tree", *record.unbound);
  if (record.ignored && !record.ignored->empty())
    row("ignored",
        some_of(*record.ignored, static_cast<std::size_t>(record.ignored_count.value_or(0))));
  row("matrix", abbreviated(record.matrix.digest) + " (" + join(origin, ", ") + ")");
  row("profile", record.policy.profile + ", network " + record.policy.network);
  row("sandbox", sandbox_of(record.sandbox));
  for (const CheckRecord& check : steps_and_checks(record)) add_rows(check, row);
  if (record.patch) row("patch", record.patch->hex());
  row("started", format_time(record.started_at));
  row("gate", "verigate " + record.gate_version);
  return text;
}

}  // namespace verigate::receipts
