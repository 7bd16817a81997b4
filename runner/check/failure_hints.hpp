// Guesses from a failed command's output whether the sandbox was the cause. No pass rests on it.

#pragma once

#include <optional>
#include <string>

#include "runner/isolation/isolation.hpp"

namespace verigate::runner {

/// A command that failed, with the sandbox that it ran in.
struct FailedCommand : CheckSandbox {
  std::string output;
  const sandbox::Outcome& outcome;
  const sandbox::Command& command;
  const Environment& host;
  fs::path workspace;
  std::optional<Original> original;  ///< If the workspace is a checkout.
};

struct Hint {
  receipts::Denial kind = receipts::Denial::kOther;
  std::string text;  ///< The likely cause, and the setting that changes it.
  bool out_of_files = false;
};

/// A command's output, naming a checkout by its own path wherever the command saw it.
std::string with_own_paths(const std::string& output, const Workspace& workspace);

std::optional<Hint> hint_for(FailedCommand failed);

}  // namespace verigate::runner
