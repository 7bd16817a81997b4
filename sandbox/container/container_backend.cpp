#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "sandbox/backends.hpp"
#include "sandbox/container/container.hpp"
#include "sandbox/native/doors.hpp"
#include "sandbox/native/guarantees.hpp"
#include "sandbox/native/host_sockets.hpp"
#include "sandbox/native/seccomp_filter.hpp"
#include "sandbox/native/supervisor.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

/// Root acts for a single owner by being that user, which takes no capability.
User user_for(const Policy& policy) {
  const auto first = std::ranges::find(policy.paths, Access::kWritable, &PathRule::access);
  struct stat status{};
  if (geteuid() == 0 && policy.act_for && policy.act_for->users.size() == 1 &&
      first != policy.paths.end() &&
      stat((first->source.empty() ? first->path : first->source).c_str(), &status) == 0)
    return {status.st_uid, status.st_gid};
  return {geteuid(), getegid()};
}

/// The engine gives the container no name for itself, and the image has none for our user.
void add_names(const Policy& policy, User inside, Covers& covers, std::vector<Bind>& binds) {
  const auto place = [&](const char* path, const std::string& text) {
    binds.push_back({covers.file(text, S_IRUSR | S_IRGRP | S_IROTH), path});
  };
  if (policy.network != Network::kHost) {
    const std::string hosts = std::string("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 ")
                                  .append(kContainerHostName)
                                  .append("\n");
    place("/etc/hosts", hosts_with_doors(hosts, policy, true));
  }
  if (inside.id == 0 && !policy.non_root) return;
  std::map<uid_t, std::string> users = {{0, "root"}, {init::kStandInId, "nobody"}};
  std::map<gid_t, std::string> groups = {{0, "root"}, {init::kStandInId, "nogroup"}};
  users.emplace(inside.id, "verigate");
  groups.emplace(inside.group, "verigate");
  std::string text;
  for (const auto& [id, name] : users) {
    text.append(name).append(":x:").append(std::to_string(id)).append(":");
    text.append(std::to_string(id == inside.id ? inside.group : id));
    text.append("::").append(kContainerHome).append(":/bin/sh\n");
  }
  place("/etc/passwd", std::exchange(text, ""));
  for (const auto& [id, name] : groups)
    text.append(name).append(":x:").append(std::to_string(id)).append(":\n");
  place("/etc/group", text);
}

ContainerSpec spec_for(Policy policy, Container& container) {
  // A socket in the workspace would lead out.
  for (const fs::path& socket :
       policy.network == Network::kHost ? std::set<fs::path>() : host_sockets()) {
    if (!policy.sockets.contains(socket)) policy.paths.push_back({socket, Access::kHidden});
  }
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  ContainerSpec spec = {
      .name = container.name(),
      .user = user_for(policy),
      .binds = lay_out(policy, container.covers()),
      // With room to go over the limit, so that the verdict can name it.
      .scratch_bytes = std::min(2 * policy.limits.memory_bytes.value_or(memory), memory / 2),
      .has_ipv6 = access("/proc/sys/net/ipv6", F_OK) == 0};
  add_names(policy, user_inside(policy.image.value(), spec.user), container.covers(), spec.binds);
  spec.binds.push_back(container.stage());
  return spec;
}

init::LaunchPlan plan_for(const Policy& policy, const ContainerSpec& spec) {
  init::LaunchPlan plan = {.foundation = {.method = init::Method::kContainer,
                                          .limits = plan_limits(policy.limits),
                                          .host_network = policy.network == Network::kHost},
                           .walls = {.seccomp_program = build_seccomp_program({}),
                                     .scratch_folders = private_folders(spec.binds)}};
  plan.walls.scratch_folders.emplace_back("/dev/shm");
  if (acts_for_others(policy, spec.user)) plan.foundation.capabilities = init::kAsOwner;
  if (switches_user(policy, spec.user)) plan_stand_in(policy, init::StandIn::kSwitched, plan);
  for (const Bind& bind : spec.binds) {
    struct stat status{};
    os::check(lstat(bind.source.c_str(), &status), "find", bind.source.native());
    plan.walls.landmarks.push_back({bind.target, status.st_dev, status.st_ino, bind.writable});
  }
  return plan;
}

class ContainerBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view name() const override { return kContainerSandbox; }

  [[nodiscard]] std::set<Guarantee> guarantees(const Policy& policy) const override {
    std::set<Guarantee> enforced = guarantees_of_namespaces(policy);
    const User user = user_for(policy);
    if (!policy.image || !(switches_user(policy, user) || acts_for_others(policy, user)))
      enforced.insert(Guarantee::kNoCapabilities);
    return enforced;
  }

  [[nodiscard]] std::vector<Obstacle> obstacles(const Policy& policy) const override {
    if (!policy.image) return {{"it needs an image"}};
    std::vector<Obstacle> found;
    if (policy.user_namespaces) found.push_back({"it cannot hold a nested sandbox"});
    if (policy.view && policy.view->kind == View::Kind::kOverlay)
      found.push_back({"it cannot mount an overlay"});
    if (policy.network != Network::kHost &&
        std::ranges::any_of(policy.servers, is_at_outer_address))
      found.push_back({"it reaches another machine by its name, and not by its address"});
    return found;
  }

  [[nodiscard]] Outcome run(const Policy& policy, const Command& command,
                            const Observer& observer) const override {
    if (const std::vector<Obstacle> found = obstacles(policy); !found.empty())
      return {.kind = Outcome::Kind::kSetupFailed, .detail = found.front().cause};
    std::optional<Container> container;
    ContainerSpec spec;
    const auto planner = [&] {
      spec = spec_for(policy, container.emplace(policy));
      return plan_for(policy, spec);
    };
    const auto hand_over = [&](const init::LaunchPlan& plan, std::span<const os::Fd> streams) {
      // Another user must be able to open /dev/stdout.
      for (const os::Fd& output : streams.subspan(1)) fchmod(output.get(), DEFFILEMODE);
      const int control =
          container.value().start(container_words(policy, spec), spec.user, observer);
      send_plan(control, plan, streams);
      return control;
    };
    Outcome outcome = supervise(hand_over, planner, policy, command, observer);
    const auto fault = container ? container->finish() : std::nullopt;
    if (outcome.kind == Outcome::Kind::kSetupFailed)
      return observer.cancelled() ? Outcome{.kind = Outcome::Kind::kCancelled} : outcome;
    if (!fault) return outcome;
    return {.detail = *fault, .elapsed = outcome.elapsed, .services = outcome.services};
  }
};

}  // namespace

std::unique_ptr<Backend> make_container_backend() { return std::make_unique<ContainerBackend>(); }

}  // namespace verigate::sandbox
