#include "sandbox/servers.hpp"

#include <utility>

#include "sandbox/path_rules.hpp"
#include "sandbox/proxy/addresses.hpp"

namespace verigate::sandbox {

Server find_server(const std::string& host, std::uint16_t port) {
  if (host.empty()) return {host, port, {"127.0.0.1", "::1"}};
  Server server = {host, port};
  for (const Address& address : look_up(host)) {
    if (!is_blocked(address, {"::/0"})) server.addresses.push_back(to_string(address));
  }
  return server;
}

void allow_socket(Policy& policy, const std::filesystem::path& path) {
  const auto resolved = os::resolve(path);
  if (!resolved) return;
  // A read-only mount stops no connection.
  PathRule rule = {.path = resolved->path, .access = Access::kReadOnly, .best_effort = true};
  // An image lacks the host's symlinks.
  if (policy.image) rule.source = std::exchange(rule.path, path.lexically_normal());
  policy.paths.push_back(rule);
  keep_links(*resolved, policy);
  policy.sockets.insert(resolved->path);
}

}  // namespace verigate::sandbox
