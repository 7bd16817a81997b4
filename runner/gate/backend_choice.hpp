#pragma once

#include <functional>
#include <memory>

#include "matrix/matrix.hpp"
#include "receipts/record.hpp"
#include "runner/failure.hpp"
#include "runner/output/console.hpp"
#include "sandbox/backend.hpp"

namespace verigate::runner {

/// The kernel's, or less if VERIGATE_LANDLOCK_ABI says so.
unsigned usable_landlock_abi(const Environment& env);

/// A backend that has just been seen to set up `policy`. Throws Failure if there is none that the
/// matrix can run under.
std::unique_ptr<sandbox::Backend> choose_backend(matrix::Backend choice,
                                                 const matrix::Matrix& matrix,
                                                 const sandbox::Policy& policy,
                                                 const Environment& env, Console& console);

/// Explains a set-up that failed with `detail`.
Failure no_isolation(const std::string& detail);

receipts::SandboxRecord record_of(const sandbox::Backend& backend,
                                  const std::set<sandbox::Guarantee>& enforced,
                                  const Environment& env);

}  // namespace verigate::runner
