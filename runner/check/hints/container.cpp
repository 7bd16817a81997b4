#include "runner/check/hints/guesses.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner::hints {

Guess missing_in_image(const FailedCommand& failed) {
  const auto name = program_not_found(failed);
  if (!name && says(failed, "cannot run '/bin/sh'"))
    return Hint{Denial::kProcess, "the image has no shell. Write the command as a list of words."};
  if (!name) return std::nullopt;
  return Hint{
      Denial::kProcess,
      named(*name) +
          " is not on the image's PATH. Choose an image that has it, or set PATH under 'env'."};
}

Guess refused_write_in_container(const FailedCommand& failed) {
  const std::string lines = lines_with(failed, R"((?i:read-only file system)|\bEROFS\b)");
  if (lines.empty()) return std::nullopt;
  const sandbox::Rules rules = rules_of(failed.policy);
  for (const fs::path& path : paths_in(lines, failed)) {
    if (enclosing(rules, path) == nullptr) continue;
    const Access given = access_of(rules, path);
    if (given == Access::kThrowaway)
      return Hint{
          Denial::kFileWrite,
          shown(path, failed) +
              " is git's, which a container gets read-only. Work in a clone under $TMPDIR."};
    if (given == Access::kReadOnly)
      return Hint{Denial::kFileWrite,
                  shown(path, failed) + " is read-only because of " +
                      (failed.read_only ? "'workspace: read-only'." : "'deny-write'.")};
  }
  return Hint{Denial::kFileWrite,
              "the image is read-only. Write to the workspace, $TMPDIR or $HOME; many tools take "
              "the place from a variable under 'env'."};
}

}  // namespace verigate::runner::hints
