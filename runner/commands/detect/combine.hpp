#pragma once

#include "runner/commands/detect/project_folder.hpp"

namespace verigate::runner::detect {

/// One project of one kind.
struct Part {
  std::string folder;
  Proposal proposal;
};

/// One proposal for all the parts, with distinct names and with paths from the top.
Proposal combined(const ProjectFolder& top, std::vector<Part> parts, bool with_setup);

}  // namespace verigate::runner::detect
