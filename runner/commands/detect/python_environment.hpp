#pragma once

#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

/// Where a Python project's checks find their packages.
struct PythonEnvironment {
  std::string venv;      ///< Empty if they use what is on PATH.
  std::string declared;  ///< The text of the files that say what `prepare` will install.
};

/// The lists of packages that the tests need, as pip reads them.
Words requirement_files(const ProjectFolder& folder);

/// Uses the environment that is there, or adds to the proposal how to make one.
PythonEnvironment add_python_environment(const ProjectFolder& folder, const Options& options,
                                         bool needs_pytest, Proposal& found);

}  // namespace verigate::runner::detect
