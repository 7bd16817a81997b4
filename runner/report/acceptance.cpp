#include "runner/report/acceptance.hpp"

#include <algorithm>

#include "receipts/junit.hpp"
#include "receipts/receipt.hpp"
#include "receipts/text.hpp"
#include "runner/report/report.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::join;

std::string who_and_when(const receipts::SignOff& sign_off) {
  return join({"Signed by ", receipts::one_line(sign_off.signer), " at ",
               receipts::format_time(sign_off.time), "\n"},
              "");
}

}  // namespace

std::string describe_acceptance(const receipts::Decision& decision, std::vector<std::string> checks,
                                bool is_commit, receipts::Style style) {
  std::erase_if(checks, [&](const std::string& name) {
    return decision.caveats.allowed_failures.contains(name);
  });
  if (checks.empty()) checks = {"no check"};
  std::string text = style.paint(receipts::Tone::kGood, "ACCEPTED") + "  " + join(checks, ", ") +
                     (decision.caveats.is_exact() ? " passed on exactly " : " passed on ") +
                     (is_commit ? "this commit's files (" : "these files (") +
                     receipts::abbreviated(decision.fingerprint.value()) + ")\n";
  for (const receipts::SignOff& sign_off : decision.sign_offs)
    text += "  " + who_and_when(sign_off);
  return text + describe(decision.caveats);
}

void report_acceptance(const Acceptance& acceptance, const Project& project, const fs::path& root,
                       bool dotenv, const Environment& env, Console& console) {
  // Each shard accepts the same receipt, and reports only its own checks.
  receipts::RunRecord record = record_of(acceptance.receipt);
  record.setup.reset();
  std::erase_if(record.checks, [&](const receipts::CheckRecord& check) {
    return std::ranges::count(project.selected, check.name) == 0;
  });
  receipts::Decision decision = acceptance.decision;
  const receipts::Caveats own = receipts::caveats_of({record});
  decision.caveats.flaky = own.flaky;
  decision.caveats.allowed_failures = own.allowed_failures;

  receipts::Logs notices;
  for (const std::string& name : project.selected)
    notices[name] = "This check did not run here. " + who_and_when(acceptance.sign_off());
  Reports reports = {.receipt = write_envelope(acceptance.receipt),
                     .junit = write_junit(record, notices)};
  const JobOutputs outputs = outputs_of(decision);
  if (dotenv) reports.dotenv = dotenv_of(outputs, project.results);
  Results(project.results, root, [&](const std::string& text) {
    console.warn(text);
  }).write(reports, {.junit = receipts::sha256(reports.junit)});

  const auto verdict = [&](receipts::Style style) {
    return describe_acceptance(decision, project.selected, true, style) +
           "No check ran here. Receipt: " +
           receipts::one_line(for_display(project.results / kReceiptFile)) + "\n";
  };
  if (project.notice) console.warn(*project.notice);
  console.print(verdict(console.style()));
  add_to_github_summary(env, "accepted", verdict({}));
  set_github_outputs(env, with_files(outputs, project.results));
}

void report_doubts(const std::vector<std::string>& doubts, const Environment& env,
                   Console& console) {
  constexpr std::size_t kShown = 12;
  std::string text;
  if (doubts.size() > kShown) text = "  (" + std::to_string(doubts.size() - kShown) + " more)\n";
  for (const std::string& doubt : std::span(doubts).last(std::min(kShown, doubts.size())))
    text += join({"  ", receipts::one_line(doubt), "\n"}, "");
  console.print("verigate: running the checks, since no sign-off stands:\n" + text);
  add_to_github_summary(env, "no sign-off stands, so the checks run", text);
}

}  // namespace verigate::runner
