#include "runner/report/failures.hpp"

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;
using receipts::Tone;

std::string output_of(const CheckRecord& check, const RunResult& run, std::size_t lines) {
  const auto log = run.reports.logs.find(check.name);
  const bool only_changed = check.status == receipts::Status::kInvalid && check.exit_code == 0;
  return log == run.reports.logs.end() || only_changed ? ""
                                                       : receipts::last_lines(log->second, lines);
}

std::string tests_of(const CheckRecord& check, const RunResult& run, std::size_t most) {
  const auto tests = run.tests.find(check.name);
  return tests == run.tests.end()
             ? ""
             : receipts::last_lines(failed_cases(tests->second, most), SIZE_MAX);
}

/// From the start of a line, unless the last line alone is too long.
std::string end_of(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  constexpr std::size_t kLongestCharacter = 3;
  const std::size_t from = std::min(text.size() - most + kLongestCharacter, text.size());
  const std::size_t line = text.find('\n', from);
  return text.substr(line < text.size() - 1 ? line + 1 : receipts::character_start(text, from));
}

/// In whole lines.
std::string start_of(const std::string& text, std::size_t most) {
  return text.size() <= most ? text : text.substr(0, text.substr(0, most).rfind('\n') + 1);
}

std::string brief_on(const CheckRecord& check, const RunResult& run, std::size_t most) {
  std::string text = receipts::join(
      {"\n", check.name, ": ", name_of(check.status), ", ", detail_of(check), "\n"}, "");
  if (text.size() > most) return "";
  if (check.change_count > 0) text += start_of(explain_change(check), (most - text.size()) / 2);
  text += start_of(tests_of(check, run, 10), (most - text.size()) / 2);
  return text + end_of(output_of(check, run, 60), most - text.size());
}

}  // namespace

std::string describe_failures(const RunResult& run, const Advice* advice, receipts::Style style) {
  std::string text;
  for (const CheckRecord& check : steps_and_checks(run.record)) {
    if (!went_wrong(check)) continue;
    std::string own;
    const auto add = [&](const char* title, const std::string& lines) {
      if (!lines.empty())
        own +=
            receipts::join({style.paint(Tone::kStrong, title + check.name + ":"), "\n", lines}, "");
    };
    add("Last lines of ", output_of(check, run, 15));
    add("Failed tests of ", tests_of(check, run, 10));
    if (advice != nullptr && check.reason != receipts::Reason::kInterrupted)
      own += receipts::join({"To rerun ", check.name, ": ", advice->rerun({check.name}), "\n"}, "");
    if (!own.empty()) text += "\n" + own;
  }
  return text;
}

std::string brief_on_failures(const RunResult& run, const Advice& advice, std::size_t most) {
  constexpr std::size_t kFewNames = 4;
  std::string text = verdict_of(run.record, {});
  if (run.failure) text += message_of(*run.failure);
  for (const std::string& recovery : run.recoveries) text += recovery + "\n";
  text = receipts::shortened(text, most / 3);
  // An allowed failure matters only if the run failed for need of that check.
  const auto matters = names_where(run.record, receipts::fails_the_run).empty()
                           ? receipts::went_wrong
                           : receipts::fails_the_run;
  const std::vector<std::string> failed = names_where(run.record, matters);
  const std::string commands = receipts::shortened(
      receipts::join(
          {"\n", advice.on_fixing(run.record), "To try again, run: ",
           advice.rerun(failed.size() > kFewNames ? std::vector<std::string>() : failed), "\n"},
          ""),
      most / 4);
  std::size_t left = failed.size();
  for (const CheckRecord& check : steps_and_checks(run.record)) {
    if (matters(check))
      text += brief_on(check, run, (most - std::min(most, text.size() + commands.size())) / left--);
  }
  return text + commands;
}

}  // namespace verigate::runner
