#pragma once

#include <optional>

#include "runner/commands/detect/node_package.hpp"

namespace verigate::runner::detect {

/// The check that does a job with the package's scripts, under the package manager `tool`. The job
/// is format, lint, typecheck, build or test. The command runs in the package's folder.
std::optional<Check> script_check(const ProjectFolder& workspace, const Package& package,
                                  const std::string& tool, const std::string& job);

/// What goes before a program that a package has installed.
std::string run_installed(const std::string& tool);

}  // namespace verigate::runner::detect
