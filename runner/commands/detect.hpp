#pragma once

#include <string>
#include <vector>

#include "runner/base/names.hpp"

namespace verigate::runner {

struct ProposedCheck {
  std::string name;
  std::string command;
  std::string cwd;  ///< Empty for the matrix's own folder.
};

struct ProposedStep {
  std::string name;
  std::string command;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string cwd;
};

/// A first matrix for what a folder holds.
struct Proposal {
  std::vector<std::string> kinds;
  std::vector<ProposedCheck> checks;
  std::vector<std::string> ignore;   ///< What the checks will write.
  std::vector<std::string> prepare;  ///< Commands that fetch dependencies, and are no step.
  std::vector<ProposedStep> steps;
  std::vector<std::string> dependencies;  ///< What `prepare` fetches.
};

/// Looks in the folder or, if no project is there, in the folders just below. Runs no program.
Proposal detect_projects(const fs::path& folder, bool with_setup, const Environment& env);

}  // namespace verigate::runner
