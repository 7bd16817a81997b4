#include "sandbox/backend.hpp"
#include "sandbox/native/supervisor.hpp"

namespace verigate::sandbox {
namespace {

class UnconfinedBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view name() const override { return "none"; }

  // Stray processes are killed here too, but a command can kill its supervisors first.
  [[nodiscard]] std::set<Guarantee> guarantees(const Policy& /*policy*/) const override {
    return {};
  }

  [[nodiscard]] std::vector<Obstacle> obstacles(const Policy& policy) const override {
    if (policy.network != Network::kFiltered) return {};
    return {{"it cannot confine traffic to the proxy"}};
  }

  [[nodiscard]] Outcome run(const Policy& policy, const Command& command,
                            const Observer& observer) const override {
    return supervise(
        helpers_,
        [&] { return init::LaunchPlan{.foundation = {.limits = plan_limits(policy.limits)}}; },
        policy, command, observer);
  }

 private:
  mutable HelperPool helpers_;
};

}  // namespace

std::unique_ptr<Backend> make_unconfined_backend() { return std::make_unique<UnconfinedBackend>(); }

}  // namespace verigate::sandbox
