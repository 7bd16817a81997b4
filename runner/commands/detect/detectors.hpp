#pragma once

#include "runner/commands/detect/project_folder.hpp"

namespace verigate::runner::detect {

struct Options {
  bool with_setup = false;
  Environment env;
};

// Each proposes nothing unless a project of its kind has its top in the folder.
Proposal autotools(const ProjectFolder& folder, const Options& options);
Proposal bats(const ProjectFolder& folder, const Options& options);
Proposal cargo(const ProjectFolder& folder, const Options& options);
Proposal cmake(const ProjectFolder& folder, const Options& options);
Proposal composer(const ProjectFolder& folder, const Options& options);
Proposal deno(const ProjectFolder& folder, const Options& options);
Proposal dotnet(const ProjectFolder& folder, const Options& options);
Proposal go(const ProjectFolder& folder, const Options& options);
Proposal java(const ProjectFolder& folder, const Options& options);
Proposal make(const ProjectFolder& folder, const Options& options);
Proposal meson(const ProjectFolder& folder, const Options& options);
Proposal mix(const ProjectFolder& folder, const Options& options);
Proposal node(const ProjectFolder& folder, const Options& options);
Proposal python(const ProjectFolder& folder, const Options& options);
Proposal ruby(const ProjectFolder& folder, const Options& options);

/// Whether the folder's Makefile itself calls a C or C++ compiler.
bool make_compiles(const ProjectFolder& folder);

}  // namespace verigate::runner::detect
