#include <unistd.h>

#include "sandbox/backend.hpp"
#include "sandbox/native/supervisor.hpp"
#include "sandbox/os/temporary_folder.hpp"
#include "sandbox/path_rules.hpp"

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
    init::LaunchPlan plan = {.foundation = {.limits = plan_limits(policy.limits)}};
    if (policy.non_root && geteuid() == 0) plan_stand_in(policy, init::StandIn::kSwitched, plan);
    // Services start afresh, and leave nothing.
    std::optional<os::TemporaryFolder> scratch;
    Command moved = command;
    try {
      const std::vector<std::filesystem::path> places = {value_of(command.env, "TMPDIR"), "/tmp"};
      if (!command.services.empty() && access_of(policy, places[0]) != Access::kWritable)
        moved.env["TMPDIR"] = scratch.emplace(places).path();
    } catch (const std::system_error& error) {
      return {.kind = Outcome::Kind::kSetupFailed, .detail = error.what()};
    }
    return supervise(helpers_, [&] { return plan; }, policy, moved, observer);
  }

 private:
  mutable HelperPool helpers_;
};

}  // namespace

std::unique_ptr<Backend> make_unconfined_backend() { return std::make_unique<UnconfinedBackend>(); }

}  // namespace verigate::sandbox
