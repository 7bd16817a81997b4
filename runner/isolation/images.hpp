// Finds the engine and the images of the checks that run in containers. Failures throw Failure.

#pragma once

#include <vector>

#include "runner/output/console.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

/// Those to try, in order: VERIGATE_ENGINE's, or else docker and podman. None lies in `untrusted`.
std::vector<sandbox::Engine> find_engines(const Environment& env, const fs::path& untrusted);

/// From the first engine that has it. With `pulling`, one that none has is pulled, and that is
/// told.
sandbox::Image require_image(const std::string& name, const Environment& env,
                             const fs::path& untrusted, Console* pulling = nullptr);

/// Adds to the project's `images` those of `checks`, and then those of its set-up steps.
void find_images(Project& project, std::vector<const matrix::Check*> checks, const Environment& env,
                 Console* pulling = nullptr);

/// Starts a container that shows nothing and runs nothing.
void try_container(const sandbox::Image& image, const fs::path& state);

void remove_abandoned_containers(const Workspace& workspace, const Environment& env,
                                 Console& console);

/// Explains a container whose set-up failed with `detail`.
Failure no_container(const std::string& detail);

}  // namespace verigate::runner
