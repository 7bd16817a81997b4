// Guesses from a failed check's output whether the sandbox was the cause. No verdict rests on it.

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "receipts/record.hpp"
#include "runner/gate/run.hpp"
#include "sandbox/backend.hpp"

namespace verigate::runner {

struct Scene {
  std::string output;
  const sandbox::Outcome& outcome;
  const sandbox::Command& command;
  const sandbox::Policy& policy;
  std::set<sandbox::Guarantee> guarantees;
  const Environment& host;
  fs::path workspace;
  bool read_only = false;
};

struct Explanation {
  receipts::Denial kind = receipts::Denial::kOther;
  std::string text;  ///< The likely cause, and the setting that changes it.
  bool out_of_files = false;
};

std::optional<Explanation> explain_failure(const Scene& scene);

/// A line with the names of the host's variables that the command does not get.
std::string describe_dropped(const RunContext& context, const sandbox::Command& command);

}  // namespace verigate::runner
