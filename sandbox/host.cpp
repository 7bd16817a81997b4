#include "sandbox/host.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sandbox/layer_store.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/temporary_folder.hpp"

namespace verigate::sandbox {
namespace {

std::optional<std::string> fault_of(const Backend& backend, const Policy& policy) {
  const Outcome trial = backend.run(policy, {}, {});
  return trial.succeeded() ? std::nullopt : std::optional(trial.detail);
}

bool mounts_overlays() {
  try {
    const os::TemporaryFolder scratch({"/tmp", "/var/tmp", "/dev/shm"});
    return inspect_overlays(scratch.path(), "") != Overlays::kNone;
  } catch (const std::system_error&) {
    return false;
  }
}

/// Takes the steps that a run with a memory limit takes.
bool limits_memory_by_cgroup() {
  constexpr std::uint64_t kAnyLimit = 1U << 30U;
  const CgroupClaim claim;
  const std::string folder = os::name_child_cgroup("memory");
  if (folder.empty() || mkdir(folder.c_str(), S_IRWXU) != 0) return false;
  const bool holds = os::limit_memory(folder, kAnyLimit);
  rmdir(folder.c_str());
  return holds;
}

}  // namespace

Overlays inspect_overlays(const std::filesystem::path& folder,
                          const std::filesystem::path& layer_place) {
  // With no overlay the folder is read-only, and the mount point in it cannot be made.
  const Policy policy = {
      .paths = {{folder, Access::kThrowaway}, {folder / ".verigate-trial", Access::kPrivate}},
      .layer_place = layer_place};
  if (fault_of(*make_namespaces_backend(0), policy)) return Overlays::kNone;
  return memory_holds_layers() || LayerStore::open(policy) ? Overlays::kWhole : Overlays::kPartial;
}

HostSupport inspect_host(unsigned abi) {
  utsname system{};
  uname(&system);
  HostSupport host = {.kernel = std::string(system.release) + " " + system.machine,
                      .landlock_abi = abi,
                      .overlays = mounts_overlays(),
                      .cgroups = limits_memory_by_cgroup()};
  for (const BackendKind& kind : backends()) {
    if (kind.name == kNoSandbox || kind.needs_image) continue;
    const auto& fault = host.trials.emplace_back(&kind, fault_of(*kind.make(abi), {})).second;
    if (kind.name == "namespaces") host.namespaces_fault = fault;
    if (kind.name == "landlock") host.landlock_fault = fault;
  }
  return host;
}

Restriction find_restriction() {
  const auto is = [](const std::string& setting, const std::string& value) {
    return os::read_setting("/proc/sys/" + setting) == value + "\n";
  };
  if (is("vm/memfd_noexec", "2")) return Restriction::kNoMemoryExec;
  if (is("user/max_user_namespaces", "0")) return Restriction::kNoUserNamespaces;
  // A container sees its host's settings, but its own profile is met first.
  const bool filtered =
      os::number_after(os::read_setting("/proc/self/status"), "Seccomp:").value_or(0) != 0;
  if (filtered || access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0)
    return Restriction::kContainer;
  if (is("kernel/apparmor_restrict_unprivileged_userns", "1")) return Restriction::kAppArmor;
  return is("kernel/unprivileged_userns_clone", "0") ? Restriction::kDebianSwitch
                                                     : Restriction::kUnknown;
}

}  // namespace verigate::sandbox
