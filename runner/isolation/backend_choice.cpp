#include "runner/isolation/backend_choice.hpp"

#include <algorithm>
#include <limits>

#include <re2/re2.h>

#include "matrix/values.hpp"
#include "receipts/text.hpp"
#include "runner/isolation/remedies.hpp"

namespace verigate::runner {
namespace {

using matrix::Backend;

std::unique_ptr<sandbox::Backend> unconfined(const std::string& why, Console& console) {
  console.warn("checks can reach the network and everything you can, because " + why);
  return sandbox::make_unconfined_backend();
}

Backend reconcile(Backend choice, Backend demand) {
  if (choice == Backend::kAuto) return demand;
  if (demand == Backend::kAuto || choice == demand || choice == Backend::kNone) return choice;
  throw Failure(ExitCode::kRefused,
                "the matrix demands 'sandbox: " + std::string(name_of(demand)) + "'",
                "Drop --sandbox, or change the matrix.");
}

}  // namespace

bool wants_cgroup(const matrix::Check& check) {
  return check.limits.memory || check.limits.processes;
}

unsigned usable_landlock_abi(const Environment& env) {
  const std::string cap = sandbox::value_of(env, "VERIGATE_LANDLOCK_ABI");
  unsigned most = std::numeric_limits<unsigned>::max();
  if (!cap.empty() && !RE2::FullMatch(cap, R"((\d+))", &most))
    throw Failure(ExitCode::kRefused, "VERIGATE_LANDLOCK_ABI is not a number", "Unset it.");
  return std::min(most, sandbox::landlock_abi());
}

BackendChoice::BackendChoice(Backend choice, const matrix::Matrix& matrix, const Environment& env,
                             std::size_t runs)
    : choice_(reconcile(choice, matrix.sandbox)), profile_(matrix.profile) {
  if (choice_ == Backend::kNone) return;
  abi_ = usable_landlock_abi(env);
  if (choice_ == Backend::kLandlock) return;
  namespaces_ = sandbox::make_namespaces_backend(abi_);
  // A CgroupClaim must find the gate alone in its cgroup.
  if (wants_cgroup(matrix.defaults) || std::ranges::any_of(matrix.checks, wants_cgroup)) return;
  namespaces_->expect(
      {.network = profile_ == matrix::Profile::kDevelopment ? sandbox::Network::kHost
                                                            : sandbox::Network::kLoopbackOnly},
      runs);
}

std::unique_ptr<sandbox::Backend> BackendChoice::settle(const sandbox::Policy& policy,
                                                        Console& console) {
  if (choice_ == Backend::kNone) return unconfined("--sandbox none was given", console);
  std::string faults;
  if (auto backend = std::move(namespaces_)) {
    const sandbox::Outcome trial = backend->rehearse(policy);
    if (trial.succeeded()) return backend;
    faults = "namespaces: " + trial.detail;
  }
  if (choice_ != Backend::kNamespaces) {
    // What it cannot do for this policy is told apart from what the host cannot do.
    auto backend = sandbox::make_landlock_backend(abi_);
    const sandbox::Outcome trial = backend->run({}, {}, {});
    if (trial.succeeded() && !faults.empty()) {
      console.print(
          "verigate: falling back to the landlock sandbox, which has no loopback; see 'verigate "
          "doctor' (" +
          receipts::one_line(faults) + ")\n");
    }
    if (trial.succeeded()) return backend;
    faults += (faults.empty() ? "landlock: " : "; landlock: ") + trial.detail;
  }
  if (choice_ == Backend::kAuto && profile_ == matrix::Profile::kDevelopment) {
    return unconfined("the sandbox cannot be set up (" + receipts::one_line(faults) + ")", console);
  }
  throw no_isolation(faults);
}

Failure no_isolation(const std::string& detail) {
  return {ExitCode::kNoIsolation, "the sandbox cannot be set up: " + receipts::one_line(detail),
          remedy_for(sandbox::find_restriction()) +
              "\n  To run with no isolation at all, pass --sandbox none; the receipt will say so."};
}

receipts::SandboxRecord record_of(const sandbox::Backend& backend,
                                  const std::set<sandbox::Guarantee>& enforced,
                                  const Environment& env) {
  receipts::SandboxRecord record = {.backend = std::string(backend.name())};

  if (enforced.contains(sandbox::Guarantee::kLandlock))
    record.landlock_abi = usable_landlock_abi(env);
  const auto& names = sandbox::guarantee_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    record.guarantees.emplace(names[i], enforced.contains(static_cast<sandbox::Guarantee>(i)));
  }
  return record;
}

}  // namespace verigate::runner
