#include "runner/commands/detect/matrix_text.hpp"

#include <Poco/String.h>

#include "receipts/text.hpp"
#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

std::string quoted(const std::string& text) {
  return receipts::join({"'", Poco::replace(text, "'", "''"), "'"}, "");
}

std::string scalar(const std::string& text) {
  const bool is_plain = matches(text, R"([\w./].*)") && !contains(text, R"(:\s|\s#|[:\s]$)") &&
                        !matches(text, "(?i)null");
  return is_plain ? text : quoted(text);
}

std::string list_of(const Words& items) {
  Words scalars;
  for (const std::string& item : items)
    append(scalars, {contains(item, R"([:\[\]{},?])") ? quoted(item) : scalar(item)});
  return receipts::join({"[", receipts::join(scalars, ", "), "]\n"}, "");
}

/// Nothing for an empty value.
std::string setting(const std::string& key, const std::string& value) {
  return value.empty() ? "" : receipts::join({"    ", key, ": ", scalar(value), "\n"}, "");
}

std::string cwd_setting(const std::string& folder) {
  return setting("cwd", folder.empty() ? "" : plain_path(folder));
}

std::string text_of(const Step& step) {
  return receipts::join({"  ", step.name, ":\n", cwd_setting(step.cwd),
                         setting("run", step.command), "    inputs: ", list_of(step.inputs),
                         step.outputs.empty() ? "" : "    outputs: " + list_of(step.outputs)},
                        "");
}

std::string text_of(const Check& check) {
  const std::string before = setting("needs", check.needs) + cwd_setting(check.cwd);
  const std::string after = setting("fix", check.fix) + setting("junit", check.junit);
  if (before.empty() && after.empty())
    return receipts::join({"  ", check.name, ": ", scalar(check.command), "\n"}, "");
  return receipts::join({"  ", check.name, ":\n", before, setting("run", check.command), after},
                        "");
}

}  // namespace

std::string matrix_text(const Proposal& proposal, bool is_clean) {
  std::string text;
  for (const std::string& pragma : proposal.pragmas) text += "# " + pragma + "\n";
  // Above this line, a pragma holds for the whole document.
  if (!text.empty()) text += "---\n";
  text += "# The checks that 'verigate run' runs, in this order and with no network.\n";
  if (!proposal.prepare.empty())
    text += "# Fetch dependencies first: " + receipts::join(proposal.prepare, "; ") + "\n";
  if (is_clean)
    text +=
        "\n# Check a private checkout, with no ignored files but the steps' outputs.\n"
        "clean: true\n";
  if (!proposal.dependencies.empty())
    text +=
        "\n# The ignored paths that a hook or a clean run takes from your worktree.\n"
        "dependencies: " +
        list_of(proposal.dependencies);
  if (!proposal.ignore.empty())
    text += "\n# What checks may write, beyond all that git ignores.\nignore: " +
            list_of(proposal.ignore);
  if (!proposal.readable.empty()) text += "\nreadable: " + list_of(proposal.readable);
  if (!proposal.steps.empty())
    text +=
        "\n# These have the network. 'verigate setup' runs each when its inputs have changed.\n"
        "setup:\n";
  for (const Step& step : proposal.steps) text += text_of(step);
  text += "\nchecks:\n";
  for (const Check& check : proposal.checks) text += text_of(check);
  return text;
}

}  // namespace verigate::runner::detect
