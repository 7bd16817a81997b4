#pragma once

#include "runner/commands/detect.hpp"
#include "runner/commands/project_folder.hpp"

namespace verigate::runner {

/// For the proposal of one kind of project: replaces `prepare` with the step that the folder's
/// lockfile implies, and has the checks use what it installs.
void add_setup(const ProjectFolder& folder, Proposal& part);

/// The step of a project in the folder `below`, as the matrix above it must write it.
ProposedStep moved_below(ProposedStep step, const std::string& below);

}  // namespace verigate::runner
