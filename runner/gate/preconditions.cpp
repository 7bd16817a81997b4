#include "runner/gate/preconditions.hpp"

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/check/command.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

void refuse_key_in_environment(const std::vector<matrix::Check>& checks, const LoadedKey& key,
                               const Environment& env) {
  for (const matrix::Check& check : checks) {
    for (const auto& [name, value] : requested_environment(check, env)) {
      if (value.find(key.key.secret()) == std::string::npos) continue;
      throw Failure(ExitCode::kRefused,
                    "check " + named(check.name) + " would get the signing key in " + named(name),
                    "Stop passing that variable; a check that holds the key could forge receipts.");
    }
  }
}

void refuse_covered_own_files(const Project& project, const Snapshot& baseline,
                              const LoadedKey& key) {
  const Workspace& workspace = project.workspace;
  const auto key_file =
      key.file ? workspace.relative(os::real_path(*key.file).value_or("")) : std::nullopt;
  if (key_file && baseline.find(*key_file) != nullptr) {
    throw Failure(ExitCode::kRefused,
                  "the key file " + named(*key_file) + " is one of the files being verified",
                  "Move it out of the workspace, or untrack and ignore it.");
  }
  const auto results = workspace.relative(project.results);
  if (results && baseline.covers(*results)) {
    throw Failure(ExitCode::kRefused,
                  "the output folder " + named(*results) + " holds tracked files",
                  "Untrack them, or give --out a folder of its own.");
  }
}

void refuse_uncommitted(const Uncommitted& uncommitted) {
  if (uncommitted.empty()) return;
  constexpr std::size_t kListed = 10;
  std::string cause = "the worktree is dirty, with uncommitted changes to " +
                      receipts::count_of(uncommitted.size(), "path");
  std::size_t listed = 0;
  for (const auto& [path, how] : uncommitted) {
    if (listed++ == kListed) break;
    cause += "\n    " + how + ": " + receipts::one_line(path);
  }
  if (uncommitted.size() > kListed) cause += "\n    ...";
  throw Failure(
      ExitCode::kRefused, cause,
      "Commit, stash or ignore them, or pass --allow-dirty to check the files as they are.");
}

}  // namespace verigate::runner
