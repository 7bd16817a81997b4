#include "sandbox/container/command_line.hpp"

#include <algorithm>

#include "sandbox/init/protocol.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::sandbox {
namespace {

using Words = std::vector<std::string>;

/// Both engines read --mount as a line of CSV.
std::string field(std::string_view key, std::string_view value) {
  std::string text = ",\"";
  text.append(key) += '=';
  for (const char letter : value) text.append(letter == '"' ? 2 : 1, letter);
  return text += '"';
}

void add_user(const Policy& policy, User user, Words& words) {
  const Image& image = policy.image.value();
  const User inside = user_inside(image, user);
  words.push_back("--user=" + std::to_string(inside.id) + ":" + std::to_string(inside.group));
  if (image.podman && image.rootless) words.emplace_back("--userns=keep-id");
  if (!image.rootless) words.emplace_back("--userns=host");
  const bool switches = switches_user(policy, user);
  if (switches || acts_for_others(policy, user))
    words.insert(words.end(), {"--cap-add=CHOWN", "--cap-add=DAC_OVERRIDE", "--cap-add=FOWNER"});
  if (switches)
    words.insert(words.end(),
                 {"--cap-add=KILL", "--cap-add=SETGID", "--cap-add=SETPCAP", "--cap-add=SETUID"});
}

void add_network(const Policy& policy, bool has_ipv6, Words& words) {
  if (policy.network == Network::kHost) {
    words.emplace_back("--network=host");
    return;
  }
  words.insert(words.end(),
               {"--network=none", std::string("--hostname=").append(kContainerHostName),
                "--sysctl=net.ipv4.ip_unprivileged_port_start=0"});
  if (has_ipv6) words.emplace_back("--sysctl=net.ipv6.conf.all.disable_ipv6=0");
}

/// The helper keeps every limit by measuring. A rootless engine often has no cgroups to add to
/// that.
void add_limits(const Policy& policy, Words& words) {
  if (policy.image.value().rootless) return;
  const Limits& limits = policy.limits;
  // Room for the helper's threads, and for the one too many that it then sees.
  words.push_back("--pids-limit=" +
                  std::to_string(limits.processes.value_or(kDefaultProcesses) + 3));
  if (!limits.memory_bytes) return;
  constexpr std::uint64_t kLeastAccepted = std::uint64_t{16} << 20U;
  const std::string bytes = std::to_string(std::max(*limits.memory_bytes, kLeastAccepted));
  words.insert(words.end(), {"--memory=" + bytes, "--memory-swap=" + bytes});
}

}  // namespace

std::vector<std::string> private_folders(const std::vector<Bind>& binds) {
  std::vector<std::string> folders = {"/tmp", "/var/tmp", "/run", kContainerHome};
  std::erase_if(folders, [&](const std::string& folder) {
    return std::ranges::any_of(
        binds, [&](const Bind& bind) { return os::is_within(folder, bind.target); });
  });
  return folders;
}

User user_inside(const Image& image, User user) {
  return image.rootless && !image.podman ? User{} : user;
}

bool switches_user(const Policy& policy, User user) {
  return policy.non_root && user_inside(policy.image.value(), user).id == 0;
}

std::vector<std::string> container_words(const Policy& policy, const ContainerSpec& spec) {
  const Image& image = policy.image.value();
  const std::string size = std::to_string(spec.scratch_bytes);
  Words words = {
      "run", "--rm", "--name=" + spec.name, "--pull=never", "--init=false", "--no-healthcheck",
      "--log-driver=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges",
      // Under SELinux, the other way to use the workspace is to relabel it.
      "--security-opt=label=disable", "--ipc=private", "--shm-size=" + size, "--workdir=/",
      std::string("--entrypoint=").append(init::kStageInContainer).append("/init")};
  add_user(policy, spec.user, words);
  add_network(policy, spec.has_ipv6, words);
  add_limits(policy, words);
  for (const std::string& folder : private_folders(spec.binds))
    words.emplace_back("--tmpfs=")
        .append(folder)
        .append(":rw,exec,nosuid,nodev,mode=1777,size=")
        .append(size);
  for (const Bind& bind : spec.binds) {
    words.emplace_back("--mount=type=bind")
        .append(field("source", bind.source.native()))
        .append(field("target", bind.target.native()))
        .append(bind.writable ? "" : ",readonly");
  }
  words.insert(words.end(), {image.id, "serve"});
  return words;
}

}  // namespace verigate::sandbox
