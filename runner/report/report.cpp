#include "runner/report/report.hpp"

#include <unistd.h>

#include "receipts/text.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

void print_change(const RunResult& run, const Site& site, Console& console) {
  if (!run.change.diff.empty()) console.print("\n" + run.change.diff);
  for (const CheckRecord& check : run.record.checks) {
    if (check.change_count > 0)
      console.print_to(STDERR_FILENO, "\n" + receipts::explain_change(check));
  }
  if (run.change.why_no_patch)
    console.warn("there is no patch, because " + *run.change.why_no_patch);
  if (!run.change.patch) return;
  const fs::path& root = site.workspace.root;
  const bool at_root = for_display(root) == ".";
  const fs::path patch = site.results / kPatchFile;
  // Run in a subfolder, `git apply` silently skips the paths outside it.
  const std::string command = at_root ? "git apply " + receipts::shell_word(for_display(patch))
                                      : "git -C " + receipts::shell_word(root.native()) +
                                            " apply " + receipts::shell_word(patch.native());
  console.print("Your files are untouched. To take the change: " + receipts::one_line(command) +
                "\n");
}

}  // namespace

void report_run(const RunResult& run, const Project& project, const Environment& env,
                Console& console) {
  const receipts::Style style = console.style();
  console.print(failure_excerpts(run.record, run.reports.logs, style));
  print_change(run, project, console);
  if (run.failure) console.print_to(STDERR_FILENO, "\n" + message_of(*run.failure));
  console.print("\n" + table_of(run.record, style) + "\n" + verdict_of(run.record, style));
  std::string receipt =
      "Receipt: " + receipts::one_line(for_display(project.results / kReceiptFile));
  if (run.machine_key)
    receipt += " (only this machine can verify it; set VERIGATE_KEY to share it)";
  console.print(receipt + "\n");
  tell_github(run, project, env, console);
  for (const std::string& recovery : run.recoveries) console.warn(recovery);
}

}  // namespace verigate::runner
