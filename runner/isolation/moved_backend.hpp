#pragma once

#include <memory>

#include "runner/fingerprint/baseline.hpp"
#include "sandbox/backend.hpp"

namespace verigate::runner {

/// Has a backend with mounts show a clean run's checkout at the real workspace's path. Policies and
/// commands go on naming the checkout by its own.
std::unique_ptr<sandbox::Backend> showing_in_place(std::unique_ptr<sandbox::Backend> backend,
                                                   const Workspace& checkout,
                                                   const Baseline& baseline);

}  // namespace verigate::runner
