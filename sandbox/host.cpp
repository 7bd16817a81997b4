#include "sandbox/host.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/temporary_folder.hpp"

namespace verigate::sandbox {
namespace {

std::optional<std::string> fault_of(const Backend& backend, const Policy& policy) {
  const Outcome trial = backend.run(policy, {}, {});
  return trial.succeeded() ? std::nullopt : std::optional(trial.detail);
}

bool mounts_overlays(const Backend& backend) {
  try {
    const os::TemporaryFolder scratch({"/tmp", "/var/tmp"});
    const View view = {View::Kind::kOverlay, scratch.path() / "lower", scratch.path() / "upper",
                       scratch.path() / "work"};
    for (const auto& folder : {view.path, view.files, view.work})
      std::filesystem::create_directory(folder);
    return !fault_of(backend, {.view = view});
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

HostSupport inspect_host(unsigned abi) {
  utsname system{};
  uname(&system);
  const auto cgroup = os::own_cgroup("memory");
  HostSupport host = {
      .kernel = std::string(system.release) + " " + system.machine,
      .landlock_abi = abi,
      .overlays = mounts_overlays(*make_namespaces_backend(abi)),
      .cgroups = cgroup && access(cgroup->folder.c_str(), W_OK) == 0 &&
                 (!cgroup->unified ||
                  os::read_setting(cgroup->folder + "/cgroup.controllers").find("memory") !=
                      std::string::npos)};
  for (const BackendKind& kind : backends()) {
    if (kind.name == kNoSandbox) continue;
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
