#include "runner/report/summary.hpp"

#include <unistd.h>

#include "receipts/text.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;

void print_change(const RunContext& context, const RunOutput& output) {
  Console& console = context.console;
  if (!output.change.diff.empty()) console.print("\n" + output.change.diff);
  for (const CheckRecord& check : output.record.checks) {
    if (check.status == receipts::Status::kInvalid)
      console.print_to(STDERR_FILENO, "\n" + receipts::explain_change(check));
  }
  if (output.change.why_no_patch)
    console.warn("there is no patch, because " + *output.change.why_no_patch);
  if (!output.change.patch) return;
  const fs::path& root = context.project.workspace.root;
  const bool at_root = for_display(root) == ".";
  const fs::path patch = context.project.results / kPatchFile;
  // Below the root, git would skip the patch's other paths without a word.
  const std::string command = at_root ? "git apply " + receipts::shell_word(for_display(patch))
                                      : "git -C " + receipts::shell_word(root.native()) +
                                            " apply " + receipts::shell_word(patch.native());
  console.print("Your files are untouched. To take the change: " + receipts::one_line(command) +
                "\n");
}

}  // namespace

void print_summary(const RunContext& context, const RunOutput& output, const LoadedKey& key) {
  Console& console = context.console;
  const receipts::Style style = console.style();
  console.print(failure_excerpts(output.record, output.logs, style));
  print_change(context, output);
  if (output.failure) console.print_to(STDERR_FILENO, "\n" + message_of(*output.failure));
  console.print("\n" + table_of(output.record, style) + "\n" + verdict_of(output.record, style));
  std::string receipt =
      "Receipt: " + receipts::one_line(for_display(context.project.results / kReceiptFile));
  if (key.machine_only)
    receipt += " (only this machine can verify it; set VERIGATE_KEY to share it)";
  console.print(receipt + "\n");
}

}  // namespace verigate::runner
