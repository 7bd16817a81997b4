#pragma once

#include <string>
#include <vector>

namespace verigate::runner::detect {

using Words = std::vector<std::string>;

// A detector gives every path and pattern from its own project's folder.

struct Check {
  std::string name;  ///< From a detector, its job: format, lint, build, test and the like.
  std::string command;
  std::string fix;
  std::string junit;
  std::string needs;
  std::string cwd;  ///< Empty, or ending in '/'.
};

struct Step {
  std::string name;
  std::string command;
  Words inputs;
  Words outputs;
  std::string cwd;
};

/// A first matrix for what a folder holds.
struct Proposal {
  Words kinds;
  std::vector<Check> checks;
  Words ignore;             ///< What the checks and `prepare` will write.
  Words prepare;            ///< Commands that fetch dependencies.
  Words dependencies;       ///< What the checks need of that.
  std::vector<Step> steps;  ///< With --setup, these take the place of the two above.
  Words readable;
  Words pragmas;  ///< Comments that keep the project's formatter off the matrix.
  Words notes;    ///< Sentences on what was left out.
  Words covers;   ///< The kinds of project below it that are parts of this one,
  Words apart;    ///< except in these folders.
};

}  // namespace verigate::runner::detect
