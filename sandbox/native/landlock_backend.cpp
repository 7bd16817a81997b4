#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "sandbox/backend.hpp"
#include "sandbox/native/doors.hpp"
#include "sandbox/native/guarantees.hpp"
#include "sandbox/native/landlock_plan.hpp"
#include "sandbox/native/seccomp_filter.hpp"
#include "sandbox/native/shadow_home.hpp"
#include "sandbox/native/supervisor.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/temporary_folder.hpp"

namespace verigate::sandbox {
namespace {

constexpr const char* kNoLandlock = "this kernel has no Landlock, or it is switched off";

class LandlockBackend final : public Backend {
 public:
  explicit LandlockBackend(unsigned abi) : abi_(abi) {}

  [[nodiscard]] std::string_view name() const override { return "landlock"; }

  [[nodiscard]] std::set<Guarantee> guarantees(const Policy& policy) const override {
    std::set<Guarantee> enforced = {Guarantee::kPathRules, Guarantee::kPrivateTemp,
                                    Guarantee::kSeccomp, Guarantee::kLandlock,
                                    Guarantee::kNoSurvivors};
    add_network_guarantees(policy, enforced);
    if (policy.network == Network::kHost || !loopback_fault())
      enforced.insert(Guarantee::kLoopback);
    if (!policy.act_for && stand_in_for(policy) != init::StandIn::kSwitched)
      enforced.insert(Guarantee::kNoCapabilities);
    if (abi_ >= init::kAbiWithScopes) enforced.insert(Guarantee::kNoHostSignals);
    return enforced;
  }

  [[nodiscard]] std::vector<Obstacle> obstacles(const Policy& policy) const override {
    std::vector<Obstacle> found = landlock_obstacles(policy);
    if (policy.network != Network::kHost && !(policy.servers.empty() && policy.sockets.empty()) &&
        loopback_fault())
      found.push_back({"on this host it can let a command connect to nothing"});
    return found;
  }

  [[nodiscard]] std::optional<std::string> loopback_fault() const override {
    std::call_once(loopback_tried_,
                   [&] { loopback_fault_ = abi_ == 0 ? kNoLandlock : try_loopback(); });
    return loopback_fault_;
  }

  [[nodiscard]] Outcome run(const Policy& policy, const Command& command,
                            const Observer& observer) const override {
    if (abi_ == 0) return refusal(kNoLandlock);
    if (policy.network == Network::kFiltered && !needs_proxy(policy)) {
      Policy closed = policy;
      closed.network = Network::kLoopbackOnly;
      return run(closed, command, observer);
    }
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
    const bool brokered = policy.network != Network::kHost && !loopback_fault();
    const auto planner = [&] {
      init::LaunchPlan result = plan(policy, brokered);
      result.walls.landlock_writable.push_back(scratch->path());
      if (!result.walls.veiled.empty() && loopback_fault()) result.walls.veiled.clear();
      plan_stand_in(policy, stand_in_for(policy), result);
      if (!policy.servers.empty()) {
        const std::string hosts = os::read_setting("/etc/hosts");
        if (std::string own = hosts_with_doors(hosts, policy, false); own != hosts)
          result.walls.hosts = std::move(own);
      }
      return result;
    };
    return supervise(helpers_, planner, policy, moved, observer);
  }

 private:
  /// The broker needs Linux 5.14, a seccomp listener, the command's memory, and a loopback that is
  /// up. Only trying tells.
  [[nodiscard]] std::optional<std::string> try_loopback() const {
    std::string output;
    // Until the command starts, its process is a copy of the helper.
    const Outcome trial = supervise(helpers_, [&] { return plan({}, true); }, {},
                                    {.argv = {"/proc/self/exe", "serve", "127.0.0.1:0"}},
                                    {.on_output = [&](std::string_view text) { output += text; }});
    if (trial.succeeded() && output == "ok") return std::nullopt;
    return trial.detail.empty() ? "a trial connection gave " + output : trial.detail;
  }

  /// A user namespace needs no capability inside, but a container usually forbids it.
  [[nodiscard]] init::StandIn stand_in_for(const Policy& policy) const {
    if (!policy.non_root || geteuid() != 0) return init::StandIn::kNone;
    std::call_once(mapping_tried_, [&] {
      init::LaunchPlan trial = plan({}, false);
      trial.walls.stand_in = init::StandIn::kMapped;
      can_map_ =
          supervise(helpers_, [&] { return trial; }, {.non_root = true}, {.non_root = true}, {})
              .succeeded();
    });
    return can_map_ ? init::StandIn::kMapped : init::StandIn::kSwitched;
  }

  [[nodiscard]] init::LaunchPlan plan(const Policy& policy, bool brokered) const {
    const bool host_network = policy.network == Network::kHost;
    init::LaunchPlan result = {
        .foundation = {.method = init::Method::kLandlock,
                       .limits = plan_limits(policy.limits),
                       .host_network = host_network,
                       .capabilities = policy.act_for ? init::kAsOwner : 0},
        .walls = {.landlock_abi = abi_,
                  .brokered = brokered,
                  .seccomp_program = build_seccomp_program(
                      {.landlock_abi = abi_, .host_network = host_network, .brokered = brokered})}};
    plan_grants(policy, result);
    return result;
  }

  unsigned abi_;
  mutable HelperPool helpers_;
  mutable std::once_flag loopback_tried_;
  mutable std::optional<std::string> loopback_fault_;
  mutable std::once_flag mapping_tried_;
  mutable bool can_map_ = false;
};

}  // namespace

std::unique_ptr<Backend> make_landlock_backend(unsigned abi) {
  return std::make_unique<LandlockBackend>(abi);
}

}  // namespace verigate::sandbox
