#include <fcntl.h>

#include <algorithm>

#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/detect.hpp"
#include "runner/project/matrix_source.hpp"

namespace verigate::runner {
namespace {

std::string scalar(const std::string& text) {
  static const RE2 kPlain(R"([\w./][^#:'\[\]{},]*)");
  return RE2::FullMatch(text, kPlain) ? text : "'" + Poco::replace(text, "'", "''") + "'";
}

/// With no repeats.
std::string list_of(const std::vector<std::string>& items) {
  std::vector<std::string> scalars;
  for (const std::string& item : items) {
    if (std::ranges::count(scalars, scalar(item)) == 0) scalars.push_back(scalar(item));
  }
  return "[" + receipts::join(scalars, ", ") + "]\n";
}

std::string text_of(const ProposedStep& step) {
  std::string text = "  " + step.name + ":\n";
  if (!step.cwd.empty()) text += "    cwd: " + scalar(step.cwd) + "\n";
  text += "    run: " + scalar(step.command) + "\n    inputs: " + list_of(step.inputs);
  return step.outputs.empty() ? text : text + "    outputs: " + list_of(step.outputs);
}

std::string text_of(const Proposal& proposal, bool is_clean) {
  std::string text = "# The checks that 'verigate run' runs, in this order and with no network.\n";
  if (!proposal.prepare.empty())
    text += "# Fetch dependencies first: " + receipts::join(proposal.prepare, "; ") + "\n";
  if (is_clean)
    text +=
        "\n# Check a private checkout, with no ignored files but the steps' outputs.\nclean: "
        "true\n";
  if (!proposal.dependencies.empty()) text += "dependencies: " + list_of(proposal.dependencies);
  if (!proposal.ignore.empty())
    text += "\n# What checks may write, beyond all that git ignores.\nignore: " +
            list_of(proposal.ignore);
  if (!proposal.steps.empty())
    text +=
        "\n# These have the network. 'verigate setup' runs each when its inputs have "
        "changed.\nsetup:\n";
  for (const ProposedStep& step : proposal.steps) text += text_of(step);
  text += "\nchecks:\n";
  for (const ProposedCheck& check : proposal.checks) {
    text += "  " + check.name + ":";
    text += check.cwd.empty() ? " " : "\n    cwd: " + scalar(check.cwd) + "\n    run: ";
    text += scalar(check.command) + "\n";
  }
  return text;
}

}  // namespace

Answer init(const fs::path& folder, bool with_setup, const Environment& env) {
  if (const auto existing = matrix_in(folder)) {
    throw Failure(ExitCode::kRefused, named(for_display(*existing)) + " already exists",
                  "Edit it, or remove it to start afresh.");
  }
  Proposal proposal = detect_projects(folder, with_setup, env);
  if (proposal.checks.empty()) {
    throw Failure(
        ExitCode::kRefused,
        "found no CMake, Meson, Make, Python, Node.js, Rust, Go, Maven, Gradle, Ruby or bats "
        "project here",
        "Write verigate.yml yourself, with the lines 'checks:' and '  test: YOUR COMMAND'.");
  }
  const std::size_t found = proposal.checks.size();
  proposal.checks.resize(std::min(found, matrix::kMaxChecks));
  const std::size_t steps = proposal.steps.size();
  proposal.steps.resize(std::min(steps, matrix::kMaxSteps));
  const fs::path file = folder / "verigate.yml";
  os::write_all(os::open_file(file, O_WRONLY | O_CREAT | O_EXCL, kOrdinaryFile).get(),
                text_of(proposal, with_setup));

  std::string text = "Wrote " + receipts::one_line(for_display(file)) + ": " +
                     receipts::count_of(proposal.checks.size(), "check") + " for " +
                     receipts::join(proposal.kinds, ", ") + ".\n";
  if (found > proposal.checks.size())
    text += "A matrix holds 16, so " + std::to_string(found - proposal.checks.size()) +
            " more were left out.\n";
  if (steps > proposal.steps.size())
    text += "A matrix holds 8 set-up steps, so " + std::to_string(steps - proposal.steps.size()) +
            " more were left out.\n";
  text += "Next:\n";
  for (const std::string& command : proposal.prepare) text += "  " + command + "\n";
  if (with_setup) return {text + (steps > 0 ? "  verigate setup\n" : "") + "  verigate run\n"};
  return {text + "  verigate run --allow-dirty    # or commit the matrix, and drop the flag\n"};
}

}  // namespace verigate::runner
