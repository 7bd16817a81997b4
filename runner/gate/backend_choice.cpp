#include "runner/gate/backend_choice.hpp"

#include <algorithm>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

std::unique_ptr<sandbox::Backend> unconfined(const matrix::Matrix& matrix, const std::string& why,
                                             Console& console) {
  if (matrix.workspace != matrix::WorkspaceMode::kInPlace ||
      std::ranges::any_of(matrix.checks, &matrix::Check::read_only)) {
    throw Failure(ExitCode::kNoIsolation,
                  "an isolated or read-only workspace needs a sandbox, and " + why,
                  "Run with a sandbox, or use 'workspace: in-place'.");
  }
  console.warn("checks can reach the network and everything you can, because " + why);
  return sandbox::make_unconfined_backend();
}

}  // namespace

std::unique_ptr<sandbox::Backend> choose_backend(SandboxChoice choice, const matrix::Matrix& matrix,
                                                 const sandbox::Policy& policy, Console& console) {
  if (choice == SandboxChoice::kNone)
    return unconfined(matrix, "--sandbox none was given", console);
  auto backend = sandbox::make_namespaces_backend();
  const sandbox::Outcome trial = backend->run(policy, {}, {});
  if (trial.succeeded()) return backend;
  if (choice == SandboxChoice::kAuto && matrix.profile == matrix::Profile::kDevelopment) {
    return unconfined(
        matrix, "the sandbox cannot be set up (" + receipts::one_line(trial.detail) + ")", console);
  }
  throw no_isolation(trial.detail);
}

Failure no_isolation(const std::string& detail) {
  return {ExitCode::kNoIsolation, "the sandbox cannot be set up: " + receipts::one_line(detail),
          "The host must allow user namespaces.\n"
          "  Ubuntu 23.10 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
          "  Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
          "--security-opt systempaths=unconfined\n"
          "  To run with no isolation at all, pass --sandbox none; the receipt will say so."};
}

receipts::SandboxRecord record_of(const sandbox::Backend& backend,
                                  const std::set<sandbox::Guarantee>& enforced) {
  receipts::SandboxRecord record = {.backend = std::string(backend.name())};

  const auto& names = sandbox::guarantee_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    record.guarantees.emplace(names[i], enforced.contains(static_cast<sandbox::Guarantee>(i)));
  }
  return record;
}

}  // namespace verigate::runner
