#include "receipts/markdown.hpp"

#include <algorithm>

#include "receipts/summary.hpp"
#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

std::string inline_code(std::string_view text, std::size_t most = 300) {
  if (text.empty()) return "";
  std::string escaped;
  for (const char letter : one_line(text.substr(0, character_start(text, most)))) {
    escaped += std::ispunct(static_cast<unsigned char>(letter)) != 0
                   ? "&#" + std::to_string(int{letter}) + ";"
                   : std::string(1, letter);
  }
  return "<code>" + escaped + "</code>";
}

std::string sign_of(const CheckRecord& check) {
  if (is_flaky(check) || is_excused(check)) return "⚠️";
  if (went_wrong(check)) return "❌";
  return check.status == Status::kPassed ? "✅" : "➖";
}

std::string row_of(const CheckRecord& check) {
  return "| " + sign_of(check) + " " + name_of(check.status) + " | `" + one_line(check.name) +
         "` | " + (check.started_at ? format_duration(check.duration) : "") + " | " +
         inline_code(detail_of(check)) + " |\n";
}

}  // namespace

std::string code_block(std::string_view text, std::string_view language) {
  if (text.empty()) return "";
  std::string body = shortened(printable(text), std::size_t{16} << 10U);
  // No run of backticks may be as long as the fence.
  for (std::size_t at = 0; (at = body.find("````", at)) != std::string::npos; at += 4)
    body[at + 3] = '\'';
  return "\n````" + std::string(language) + "\n" + body + (body.ends_with('\n') ? "" : "\n") +
         "````\n";
}

std::string write_markdown(const RunRecord& record, const Logs& logs, const Tests& tests,
                           const std::string& diff) {
  std::string text = "## verigate: " + name_of(record.result) +
                     "\n\n| Result | Check | Time | Detail |\n|---|---|--:|---|\n";
  for (const CheckRecord& check : steps_and_checks(record)) text += row_of(check);
  text += "\n" + inline_code(headline(record), 2000) + " on `" + record.fingerprint.hex() +
          "`, sandbox " + record.sandbox.backend + ", network " + record.policy.network + "\n";
  for (const CheckRecord& check : steps_and_checks(record)) {
    const std::string first_try = attempt_label(check.name, 1);
    if (is_flaky(check) && logs.contains(first_try))
      text += "\n### `" + one_line(check.name) + "`, first try\n" +
              code_block(last_lines(logs.at(first_try), 40));
    if (!went_wrong(check)) continue;
    text += "\n### `" + one_line(check.name) + "`\n";
    if (check.change_count > 0) text += code_block(explain_change(check));
    if (tests.contains(check.name)) text += code_block(failed_cases(tests.at(check.name), 25));
    if (logs.contains(check.name)) text += code_block(last_lines(logs.at(check.name), 40));
  }
  return text + code_block(diff, "diff");
}

}  // namespace verigate::receipts
