#include <fcntl.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/detect/common.hpp"
#include "runner/commands/detect/detect.hpp"
#include "runner/commands/detect/matrix_text.hpp"
#include "runner/project/matrix_source.hpp"

namespace verigate::runner {
namespace {

std::string notes_on(const detect::Proposal& proposal) {
  std::string text;
  for (const std::string& note : proposal.notes) text += note + "\n";
  if (std::ranges::none_of(proposal.checks, [](const detect::Check& check) {
        return detect::matches(check.name, R"((?:.*-)?test\d*)");
      }))
    text += "Found no tests to run. If there are some, add their command.\n";
  detect::Words unignored = proposal.ignore;
  // The reports hide themselves, and a lockfile may well be committed.
  std::erase_if(unignored, [](const std::string& pattern) {
    return pattern == detect::kReports ||
           detect::contains(pattern, R"([.-]lock(?:\.\w+)?$|\.sum$)");
  });
  if (!unignored.empty())
    text += "Keep these out of your commits, since git does not ignore them: " +
            receipts::some_of(unignored) + "\n";
  return text;
}

std::string next_commands(const detect::Proposal& proposal, bool with_setup) {
  std::string text = "Next:\n";
  for (const std::string& command : proposal.prepare) text += "  " + command + "\n";
  if (!proposal.steps.empty()) text += "  verigate setup\n";
  if (with_setup) return text + "  verigate run\n";
  return text + "  verigate run --allow-dirty    # or commit the matrix, and drop the flag\n";
}

}  // namespace

Answer init(const fs::path& folder, bool with_setup, const Environment& env) {
  if (const auto existing = matrix_in(folder)) {
    throw Failure(ExitCode::kRefused, named(for_display(*existing)) + " already exists",
                  "Edit it, or remove it to start afresh.");
  }
  const detect::Proposal proposal = detect::projects_in(folder, {with_setup, env});
  if (proposal.checks.empty()) {
    throw Failure(
        ExitCode::kRefused,
        "found no CMake, Meson, Autotools, Make, Python, Node.js, Deno, Rust, Go, Maven, Gradle, "
        ".NET, Ruby, PHP, Elixir or bats project with something to check here",
        "Write verigate.yml yourself, with the lines 'checks:' and '  test: YOUR COMMAND'.");
  }
  const fs::path file = folder / "verigate.yml";
  // O_EXCL also refuses a symlink, and a file that came since the look above.
  os::write_all(os::open_file(file, O_WRONLY | O_CREAT | O_EXCL, kOrdinaryFile).get(),
                detect::matrix_text(proposal, with_setup));
  return {receipts::join({"Wrote ", receipts::one_line(for_display(file)), ": ",
                          receipts::count_of(proposal.checks.size(), "check"), " for ",
                          receipts::join(proposal.kinds, ", "), ".\n", notes_on(proposal),
                          next_commands(proposal, with_setup)},
                         "")};
}

}  // namespace verigate::runner
