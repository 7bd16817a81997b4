// `verigate hook`. `name` is one of kGitHooks.

#pragma once

#include <array>

#include "runner/commands/commands.hpp"
#include "runner/commands/run.hpp"

namespace verigate::runner {

inline constexpr std::array kGitHooks = {"pre-commit", "pre-push"};

/// After the name of a hook that was there before ours.
inline constexpr const char* kKeptSuffix = ".before-verigate";

/// With `force`, also beside a program that manages the hooks.
Answer install_hook(const std::string& name, const Selection& selection, bool force,
                    const Environment& env);
Answer uninstall_hook(const std::string& name, const Selection& selection, const Environment& env);

struct HookCall {
  std::string name;
  std::vector<std::string> arguments;  ///< Git's.
  std::optional<fs::path> folder;      ///< That of the hooks, if git called the installed script.
};

/// What a git hook does. It gives the exit status.
int run_hook(const HookCall& call, const Selection& selection, RunOptions options,
             const Environment& env);

/// Runs the hook that was kept, if there is one, and gives its status. `input` is for its standard
/// input.
int run_kept_hook(const HookCall& call, const std::optional<std::string>& input,
                  const Environment& env);

/// For a coding agent. It gives 0, 1 or 2, and throws nothing.
int stop_hook(Selection selection, RunOptions options, const Environment& env);

/// Whether the selection has a matrix among those files.
bool has_matrix(const StoredFiles& files, const Selection& selection);

}  // namespace verigate::runner
