#include <unistd.h>

#include <algorithm>

#include "sandbox/backend.hpp"
#include "sandbox/native/id_maps.hpp"
#include "sandbox/native/landlock_plan.hpp"
#include "sandbox/native/seccomp_filter.hpp"
#include "sandbox/native/shadow_home.hpp"
#include "sandbox/native/supervisor.hpp"
#include "sandbox/os/temporary_folder.hpp"

namespace verigate::sandbox {
namespace {

Outcome refusal(const std::string& detail) {
  return {.kind = Outcome::Kind::kSetupFailed, .detail = detail};
}

class LandlockBackend final : public Backend {
 public:
  explicit LandlockBackend(unsigned abi) : abi_(abi) {}

  [[nodiscard]] std::string_view name() const override { return "landlock"; }

  [[nodiscard]] std::set<Guarantee> guarantees(const Policy& policy) const override {
    std::set<Guarantee> enforced = {Guarantee::kPathRules, Guarantee::kPrivateTemp,
                                    Guarantee::kSeccomp, Guarantee::kLandlock,
                                    Guarantee::kNoSurvivors};
    if (policy.network != Network::kHost)
      enforced.insert(
          {Guarantee::kNoNetwork, Guarantee::kNoUnfilteredNetwork, Guarantee::kNoHostSockets});
    if (!policy.act_for) enforced.insert(Guarantee::kNoCapabilities);
    if (abi_ >= init::kAbiWithScopes) enforced.insert(Guarantee::kNoHostSignals);
    return enforced;
  }

  [[nodiscard]] std::vector<Obstacle> obstacles(const Policy& policy) const override {
    return landlock_obstacles(policy);
  }

  [[nodiscard]] Outcome run(const Policy& policy, const Command& command,
                            const Observer& observer) const override {
    if (abi_ == 0) return refusal("this kernel has no Landlock, or it is switched off");
    for (const Obstacle& obstacle : obstacles(policy)) {
      if (!obstacle.best_effort)
        return refusal(obstacle.cause +
                       (obstacle.path.empty() ? "" : ": " + obstacle.path.native()));
    }
    std::optional<os::TemporaryFolder> scratch;
    Command moved = command;
    try {
      scratch.emplace(std::vector<std::filesystem::path>{"/tmp", "/var/tmp", "/dev/shm"});
      moved.env = build_shadow_home(policy, command.env, scratch->path());
    } catch (const std::system_error& error) {
      return refusal(error.what());
    }
    return supervise(
        helpers_, [&] { return plan(policy, scratch->path()); }, policy, moved, observer);
  }

 private:
  [[nodiscard]] init::LaunchPlan plan(const Policy& policy,
                                      const std::filesystem::path& scratch) const {
    const bool host_network = policy.network == Network::kHost;
    init::LaunchPlan result = {
        .foundation = {.method = init::Method::kLandlock,
                       .limits = plan_limits(policy.limits),
                       .host_network = host_network,
                       .capabilities = policy.act_for ? kAsOwner : 0},
        .walls = {.landlock_abi = abi_,
                  .landlock_writable = {scratch},
                  .seccomp_program =
                      build_seccomp_program({.landlock_abi = abi_, .host_network = host_network})}};
    plan_grants(policy, result);
    return result;
  }

  unsigned abi_;
  mutable HelperPool helpers_;
};

}  // namespace

std::unique_ptr<Backend> make_landlock_backend(unsigned abi) {
  return std::make_unique<LandlockBackend>(abi);
}

}  // namespace verigate::sandbox
