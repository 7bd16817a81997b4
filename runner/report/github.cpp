#include <fcntl.h>

#include <algorithm>

#include "receipts/markdown.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/base/random.hpp"
#include "runner/redaction/plain_text.hpp"
#include "runner/report/report.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

// GitHub shows no more annotations for one step, and drops a larger summary whole.
constexpr std::size_t kMaxAnnotations = 10;
constexpr std::size_t kMaxPathBytes = 1000;
constexpr std::size_t kMaxSummaryBytes = std::size_t{1} << 20U;

void append(const Environment& env, const std::string& variable, const std::string& text) {
  if (platform_of(env) != Platform::kGithub || !env.contains(variable)) return;
  try {
    const os::Fd file =
        os::open_file(env.at(variable), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, kOrdinaryFile);
    if (static_cast<std::size_t>(status_at(file.get(), "")->st_size) + text.size() <=
        kMaxSummaryBytes)
      os::write_all(file.get(), text);
  } catch (const std::system_error&) {
    return;
  }
}

std::string annotation(const std::string& check, const Diagnostic& diagnostic) {
  std::vector<std::pair<std::string, std::string>> properties = {{"title", "verigate: " + check}};
  // Cut short, a path would name another file.
  const bool has_file = !diagnostic.file.empty() && diagnostic.file.size() <= kMaxPathBytes;
  if (has_file) properties.emplace_back("file", diagnostic.file);
  if (has_file && diagnostic.line > 0)
    properties.emplace_back("line", std::to_string(diagnostic.line));
  if (has_file && diagnostic.line > 0 && diagnostic.column > 0)
    properties.emplace_back("col", std::to_string(diagnostic.column));
  return github_command(diagnostic.is_warning ? "warning" : "error", properties,
                        diagnostic.message);
}

std::vector<Diagnostic> findings_of(const CheckRecord& check, const RunResult& run, bool warnings) {
  std::vector<Diagnostic> found;
  found.reserve(check.changes.size());
  for (const receipts::Change& change : check.changes) {
    found.push_back({.file = change.path,
                     .line = 1,
                     .message = name_of(receipts::Reason::kWorkspaceChanged) + ": " +
                                name_of(change.kind) + " " + change.path});
  }
  if (run.diagnostics.contains(check.name))
    std::ranges::copy(run.diagnostics.at(check.name), std::back_inserter(found));
  // An error in the output of a check that passed is likely to be one that a test provoked.
  std::erase_if(found, [&](const Diagnostic& diagnostic) {
    return diagnostic.is_warning != warnings || (!warnings && !fails_the_run(check));
  });
  if (warnings ? is_flaky(check) || is_excused(check) : found.empty() && fails_the_run(check)) {
    const std::string label = is_flaky(check) ? receipts::attempt_label(check.name, 1) : check.name;
    const std::string log = run.reports.logs.contains(label) ? run.reports.logs.at(label) : "";
    found.insert(found.begin(), {.is_warning = warnings,
                                 .message = name_of(check.status) + ": " + detail_of(check) + "\n" +
                                            receipts::last_lines(log, 10)});
  }
  return found;
}

/// The checks take turns, so that a noisy one leaves room for the others.
std::string annotations(const RunResult& run, bool warnings, std::size_t room) {
  std::multimap<std::size_t, std::string> by_turn;
  for (const CheckRecord& check : steps_and_checks(run.record)) {
    std::size_t turn = 0;
    for (const Diagnostic& finding : findings_of(check, run, warnings))
      by_turn.emplace(turn++, annotation(check.name, finding));
  }
  std::string lines;
  for (auto next = by_turn.begin(); next != by_turn.end() && room-- > 0; ++next)
    lines += next->second;
  return lines;
}

}  // namespace

void set_github_outputs(const Environment& env, const JobOutputs& outputs) {
  std::string text;
  for (const auto& [name, value] : outputs) {
    const std::string delimiter =
        value.find_first_of("\r\n") == std::string::npos ? "" : random_hex();
    text += delimiter.empty()
                ? receipts::join({name, "=", value, "\n"}, "")
                : receipts::join({name, "<<", delimiter, "\n", value, "\n", delimiter, "\n"}, "");
  }
  append(env, "GITHUB_OUTPUT", text);
}

void tell_github(const RunResult& run, const Project& project, const Advice& advice,
                 const Environment& env, Console& console) {
  if (console.platform() != Platform::kGithub) return;
  // The terminal's diff may be in colour.
  append(
      env, "GITHUB_STEP_SUMMARY",
      write_markdown(run.record, run.reports.logs, run.tests, PlainText().feed(run.change.diff)) +
          receipts::code_block(advice.on_fixing(run.record)) +
          receipts::code_block(project.notice.value_or("")));
  if (run.failure) console.command(tell_github_of_error(env, "stopped", message_of(*run.failure)));
  if (project.notice)
    console.command(github_command("notice", {{"title", "verigate"}}, *project.notice));
  console.command(annotations(run, false, kMaxAnnotations - (run.failure ? 1 : 0)) +
                  annotations(run, true, kMaxAnnotations));
  set_github_outputs(env, with_files(outputs_of(run.record), project.results));
}

void add_to_github_summary(const Environment& env, const std::string& title,
                           const std::string& text) {
  append(env, "GITHUB_STEP_SUMMARY", "\n## verigate: " + title + "\n" + receipts::code_block(text));
}

std::string tell_github_of_error(const Environment& env, const std::string& title,
                                 const std::string& text) {
  if (platform_of(env) != Platform::kGithub) return "";
  add_to_github_summary(env, title, text);
  return github_command("error", {{"title", "verigate: " + title}}, text);
}

}  // namespace verigate::runner
