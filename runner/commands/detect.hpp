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

/// A first matrix for what a folder holds.
struct Proposal {
  std::vector<std::string> kinds;
  std::vector<ProposedCheck> checks;
  std::vector<std::string> ignore;   ///< What the checks will write.
  std::vector<std::string> prepare;  ///< Commands that fetch dependencies.
};

/// Looks in the folder or, if no project is there, in the folders just below. Runs no program.
Proposal detect_projects(const fs::path& folder, const Environment& env);

}  // namespace verigate::runner
