// The two outcomes of looking for a sign-off.

#pragma once

#include "receipts/verification.hpp"
#include "runner/output/console.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

struct Acceptance {
  receipts::Envelope receipt;
  receipts::Decision decision;

  [[nodiscard]] const receipts::SignOff& sign_off() const { return decision.sign_offs.at(0); }
};

/// The verdict of `verify` for a decision with no rejection. `checks` are those that it asked for.
std::string describe_acceptance(const receipts::Decision& decision, std::vector<std::string> checks,
                                bool is_commit, receipts::Style style);

/// Leaves the receipt and a JUnit report where a run would, and tells the console and GitHub.
void report_acceptance(const Acceptance& acceptance, const Project& project, const fs::path& root,
                       bool dotenv, const Environment& env, Console& console);

/// Says why the checks are about to run.
void report_doubts(const std::vector<std::string>& doubts, const Environment& env,
                   Console& console);

}  // namespace verigate::runner
