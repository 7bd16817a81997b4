#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "sandbox/backend.hpp"
#include "sandbox/native/guarantees.hpp"
#include "sandbox/native/host_names.hpp"
#include "sandbox/native/host_sockets.hpp"
#include "sandbox/native/id_maps.hpp"
#include "sandbox/native/mount_plan.hpp"
#include "sandbox/native/seccomp_filter.hpp"
#include "sandbox/native/supervisor.hpp"
#include "sandbox/native/throwaways.hpp"

namespace verigate::sandbox {
namespace {

/// A host may tell Landlock's version and still refuse its other calls. With no ruleset, those
/// that it allows give EBADF.
bool can_apply_landlock() {
  if (syscall(SYS_landlock_add_rule, -1, LANDLOCK_RULE_PATH_BENEATH, nullptr, 0) == 0 ||
      errno != EBADF)
    return false;
  bool can = true;
  try {
    // The call needs no_new_privs, which cannot be undone but ends with the thread.
    std::thread([&] {
      can = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_landlock_restrict_self, -1, 0) != 0 && errno == EBADF;
    }).join();
  } catch (const std::system_error&) {
    return true;  // The set-up will tell.
  }
  return can;
}

init::Foundation foundation_for(const Policy& policy) {
  const IdMaps ids = plan_id_maps(policy);
  init::LimitPlan limits = plan_limits(policy.limits);
  limits.layer_bytes = limits.memory_bytes;
  return {.method = init::Method::kNamespaces,
          .limits = limits,
          .host_network = policy.network == Network::kHost,
          .uid_map = ids.users,
          .gid_map = ids.groups,
          .capabilities = ids.capabilities,
          .mounts = plan_base_mounts(policy)};
}

class NamespacesBackend final : public Backend {
 public:
  // ABI 1 refuses every rename between folders, which breaks builds: too dear for a second layer.
  explicit NamespacesBackend(unsigned abi)
      : landlock_abi_(abi >= 2 && can_apply_landlock() ? abi : 0) {}

  [[nodiscard]] std::string_view name() const override { return "namespaces"; }

  [[nodiscard]] std::set<Guarantee> guarantees(const Policy& policy) const override {
    std::set<Guarantee> enforced = guarantees_of_namespaces(policy);
    if (plan_id_maps(policy).capabilities == 0 && !policy.user_namespaces)
      enforced.insert(Guarantee::kNoCapabilities);
    if (landlock_abi_for(policy) > 0) enforced.insert(Guarantee::kLandlock);
    return enforced;
  }

  [[nodiscard]] Outcome run(const Policy& policy, const Command& command,
                            const Observer& observer) const override {
    const auto store = throwaways_.take_store(policy);
    return supervise(
        helpers_, [&] { return plan(policy, store.get()); }, policy, command, observer);
  }

  void expect(const Policy& policy, std::size_t runs) const override {
    try {
      helpers_.expect(foundation_for(policy), runs);
    } catch (const std::system_error&) {
      return;  // run() meets it again.
    }
  }

  [[nodiscard]] Outcome rehearse(const Policy& policy) const override {
    auto store = throwaways_.take_store(policy);
    Outcome outcome = build_ahead(helpers_, [&] { return plan(policy, store.get()); });
    throwaways_.keep_store(std::move(store));
    return outcome;
  }

 private:
  /// Landlock forbids the mounts that a nested sandbox needs.
  [[nodiscard]] std::uint64_t landlock_abi_for(const Policy& policy) const {
    return policy.user_namespaces ? 0 : landlock_abi_;
  }

  [[nodiscard]] init::LaunchPlan plan(Policy policy, const LayerStore* store) const {
    if (policy.network != Network::kHost && landlock_abi_for(policy) < init::kAbiWithUnixSockets) {
      for (const auto& socket : host_sockets()) {
        if (!policy.sockets.contains(socket)) policy.paths.push_back({socket, Access::kHidden});
      }
    }
    keep_host_names(policy);
    init::LaunchPlan result = {
        .foundation = foundation_for(policy),
        .walls = {.mounts = plan_mounts(policy),
                  .landlock_abi = landlock_abi_for(policy),
                  .seccomp_program = policy.user_namespaces
                                         ? build_seccomp_program({.user_namespaces = true})
                                         : usual_seccomp_program()}};
    if (policy.non_root && geteuid() == 0) plan_stand_in(policy, init::StandIn::kMapped, result);
    throwaways_.complete(result.walls.mounts, policy, store);
    for (const auto* steps : {&result.foundation.mounts, &result.walls.mounts}) {
      for (const init::MountStep& step : *steps) {
        if (step.writable) result.walls.landlock_writable.push_back(step.target);
      }
    }
    return result;
  }

  std::uint64_t landlock_abi_;
  mutable Throwaways throwaways_;
  mutable HelperPool helpers_;
};

}  // namespace

std::unique_ptr<Backend> make_namespaces_backend(unsigned abi) {
  return std::make_unique<NamespacesBackend>(abi);
}

}  // namespace verigate::sandbox
