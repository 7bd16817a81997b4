#pragma once

#include <functional>
#include <memory>

#include "matrix/matrix.hpp"
#include "receipts/record.hpp"
#include "runner/base/failure.hpp"
#include "runner/output/console.hpp"
#include "sandbox/backend.hpp"

namespace verigate::runner {

/// The kernel's, or less if VERIGATE_LANDLOCK_ABI says so.
unsigned usable_landlock_abi(const Environment& env);

bool wants_cgroup(const matrix::Check& check);

/// Finds the backend for a run. It is made early, so that the first sandbox is begun while the
/// workspace is surveyed.
class BackendChoice {
 public:
  /// Throws Failure if the matrix demands another than `choice`.
  BackendChoice(matrix::Backend choice, const matrix::Matrix& matrix, const Environment& env,
                std::size_t runs);

  /// A backend that has just been seen to set up `policy`. Throws Failure if there is none that the
  /// matrix can run under. Call it once.
  std::unique_ptr<sandbox::Backend> settle(const sandbox::Policy& policy, Console& console);

 private:
  matrix::Backend choice_;
  matrix::Profile profile_;
  unsigned abi_ = 0;
  std::unique_ptr<sandbox::Backend> namespaces_;
};

/// Explains a set-up that failed with `detail`.
Failure no_isolation(const std::string& detail);

receipts::SandboxRecord record_of(const sandbox::Backend& backend,
                                  const std::set<sandbox::Guarantee>& enforced,
                                  const Environment& env);

}  // namespace verigate::runner
