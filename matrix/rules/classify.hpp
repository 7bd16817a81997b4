// Command rules catch mistakes before anything runs. They are not the security boundary.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "matrix/matrix.hpp"

namespace verigate::matrix {

struct Ruling {
  Decision decision = Decision::kSandboxed;
  std::string rule;  ///< Empty if none matched.
};

/// The ruling on each part of a command, the worst first, and each once. Never empty.
std::vector<Ruling> classify(const Command& command, const RuleSet& rules = {});

/// Every rule with its decision, in the order in which they are tried.
std::vector<Ruling> list_rules(const RuleSet& rules = {});

/// What the sandbox will do about an escalated command.
enum class Containment : std::uint8_t {
  kFull,     ///< No network: it simply runs.
  kPartial,  ///< A sandbox with a network: it needs approval.
  kNone,     ///< Likewise, and sudo can work.
};

struct Refusal {
  std::string rule;
  std::string problem;  ///< Completes "the command ...".
  std::string remedy;
};

/// Whether the command may run. `approve` is asked once for each rule that needs approval.
std::optional<Refusal> screen(const Command& command, const RuleSet& rules, Containment containment,
                              const std::function<bool(const std::string& rule)>& approve);

/// Whether `shell: false` and `runners` admit it.
std::optional<Refusal> admit(const Command& command, const RuleSet& rules);

}  // namespace verigate::matrix
