#include "runner/report/report.hpp"

#include <unistd.h>

#include "receipts/text.hpp"
#include "runner/report/failures.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

void print_faults(const RunResult& run, const Advice* advice, Console& console) {
  console.print(describe_failures(run, advice, console.style()));
  if (!run.change.diff.empty()) console.print("\n" + run.change.diff);
  for (const CheckRecord& check : steps_and_checks(run.record)) {
    if (check.change_count > 0)
      console.print_to(STDERR_FILENO, "\n" + receipts::explain_change(check));
  }
}

void print_patch(const RunResult& run, const Site& site, Console& console) {
  if (run.change.why_no_patch)
    console.warn("there is no patch, because " + *run.change.why_no_patch);
  if (!run.change.patch) return;
  if (run.change.is_of_a_part)
    console.warn(
        "the check saw only its 'inputs'. Before you take its change, see that it did not drop "
        "what belongs to other files, as from a lockfile; if it did, add those to them.");
  console.print("Your files are untouched. To take the change: " +
                command_to_apply(site.results / kPatchFile, site.workspace.real_root()) + "\n");
}

std::string rows_of_failures(receipts::RunRecord record, receipts::Style style) {
  record.checks = steps_and_checks(record);
  record.setup.reset();
  std::erase_if(record.checks, [](const CheckRecord& check) { return !went_wrong(check); });
  return record.checks.empty() ? "" : "\n" + table_of(record, style) + "\n";
}

}  // namespace

std::string command_to_apply(const fs::path& patch, const fs::path& root) {
  // Run in a subfolder, `git apply` silently skips the paths outside it.
  return receipts::one_line(for_display(root) == "."
                                ? "git apply " + receipts::shell_word(for_display(patch))
                                : "git -C " + receipts::shell_word(root.native()) + " apply " +
                                      receipts::shell_word(patch.native()));
}

void report_run(const RunResult& run, const Project& project, const Advice& advice, bool is_quiet,
                const Environment& env, Console& console) {
  const receipts::Style style = console.style();
  print_faults(run, &advice, console);
  print_patch(run, project, console);
  if (run.failure) console.print_to(STDERR_FILENO, "\n" + message_of(*run.failure));
  console.print(is_quiet ? rows_of_failures(run.record, style)
                         : "\n" + table_of(run.record, style) + "\n");
  console.print(verdict_of(run.record, style) + advice.on_fixing(run.record));
  std::string receipt =
      "Receipt: " + receipts::one_line(for_display(project.results / kReceiptFile));
  if (run.machine_key)
    receipt += " (only this machine can verify it; set VERIGATE_KEY to share it)";
  if (!is_quiet) console.print(receipt + "\n");
  tell_github(run, project, advice, env, console);
  for (const std::string& recovery : run.recoveries) console.warn(recovery);
}

void report_failures(const RunResult& run, Console& console) {
  print_faults(run, nullptr, console);
  console.print(rows_of_failures(run.record, console.style()));
}

void report_setup(const RunResult& run, Console& console) {
  if (!run.record.setup) return console.print("The matrix has no 'setup' steps.\n");
  print_faults(run, nullptr, console);
  if (run.failure) console.print_to(STDERR_FILENO, "\n" + message_of(*run.failure));
  const receipts::Style style = console.style();
  console.print(
      "\n" + table_of(run.record, style) + "\n" +
      (run.record.reason
           ? style.paint(receipts::Tone::kBad, "FAILED") + "  the set-up is not complete\n"
           : style.paint(receipts::Tone::kGood, "READY") + "  the set-up is up to date\n"));
  for (const std::string& recovery : run.recoveries) console.warn(recovery);
}

}  // namespace verigate::runner
