#pragma once

#include <map>

#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

/// What a package.json says.
struct Package {
  std::string folder;  ///< From the workspace's.
  std::string name;
  std::map<std::string, std::string> scripts;
  Words dependencies;

  /// Empty if there is no such script.
  [[nodiscard]] std::string script(const std::string& script_name) const;
  /// The script's text and that of all the scripts which it runs.
  [[nodiscard]] std::string reach(const std::string& script_name) const;
};

/// One that is malformed has no scripts.
Package read_package(const ProjectFolder& workspace, const std::string& folder);

/// The packages of the workspace whose top this is, each after those that it depends on.
std::vector<Package> workspace_members(const ProjectFolder& folder);

/// npm, pnpm, yarn or bun.
std::string package_manager(const ProjectFolder& folder);

/// Adds how to install the packages, and what that writes.
void add_node_install(const ProjectFolder& folder, Proposal& found);

/// Patterns for what the package's build and tests write.
Words node_outputs(const ProjectFolder& workspace, const Package& package);

}  // namespace verigate::runner::detect
