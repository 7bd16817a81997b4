#pragma once

#include <cstdint>
#include <memory>

#include "matrix/matrix.hpp"
#include "receipts/record.hpp"
#include "runner/failure.hpp"
#include "runner/output/console.hpp"
#include "sandbox/backend.hpp"

namespace verigate::runner {

enum class SandboxChoice : std::uint8_t { kAuto, kNamespaces, kNone };

/// A backend that has just been seen to set up `policy`. Throws Failure if there is none that the
/// matrix can run under.
std::unique_ptr<sandbox::Backend> choose_backend(SandboxChoice choice, const matrix::Matrix& matrix,
                                                 const sandbox::Policy& policy, Console& console);

/// Explains a set-up that failed with `detail`.
Failure no_isolation(const std::string& detail);

receipts::SandboxRecord record_of(const sandbox::Backend& backend,
                                  const std::set<sandbox::Guarantee>& enforced);

}  // namespace verigate::runner
