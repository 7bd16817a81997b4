#include <unistd.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/check/hints/guesses.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner::hints {
namespace {

Hint needs_namespaces(const std::string& what) {
  return {
      Denial::kNetwork,
      receipts::join(
          {what, "needs the namespaces sandbox: 'verigate doctor' says how to get it here."}, " ")};
}

Hint without_loopback() {
  return needs_namespaces(
      "on this host the landlock sandbox has no network, not even loopback, and before Linux 7.1 "
      "no unix sockets. Loopback");
}

bool did(const FailedCommand& failed, sandbox::Violation::Kind kind) {
  return std::ranges::count(failed.outcome.violations, kind, &sandbox::Violation::kind) > 0;
}

}  // namespace

Guess no_sockets(const FailedCommand& failed) {
  if (!failed.enforces(Guarantee::kNoUnfilteredNetwork) ||
      failed.enforces(Guarantee::kPrivateLoopback))
    return std::nullopt;
  const bool refused = says(
      failed,
      R"((?i)(?:socket|listen|connect|bind|dial)[^\n]*(?:not permitted|\bEPERM\b)|socket\.py(?s:.*)not permitted)");
  if (!failed.enforces(Guarantee::kLoopback))
    return refused ? std::optional(without_loopback()) : std::nullopt;
  if (refused || (did(failed, sandbox::Violation::Kind::kDatagram) &&
                  says(failed, R"((?i:broken pipe)|\bEPIPE\b)")))
    return needs_namespaces(
        "the landlock sandbox has TCP and unix streams, and cannot send "
        "datagrams. Any other kind of socket");
  if (geteuid() == 0 &&
      says(failed, R"((?i)\b(?:bind|listen)\b[^\n/]*(?:permission denied|\bEACCES\b))"))
    return needs_namespaces("a check has no capabilities, so a port below 1024");
  if (!says(failed, R"((?i:address (?:already )?in use)|\bEADDRINUSE\b)")) return std::nullopt;
  return Hint{Denial::kNetwork,
              "the landlock sandbox shares the host's ports, so another program may have this one. "
              "Stop that program, or listen on port 0."};
}

Guess tried_a_socket(const FailedCommand& failed) {
  return did(failed, sandbox::Violation::Kind::kIpSocket) ? std::optional(without_loopback())
                                                          : std::nullopt;
}

Guess refused_host(const FailedCommand& failed) {
  using Kind = sandbox::Violation::Kind;
  for (const auto& [kind, subject] : failed.outcome.violations) {
    const std::string start = "the proxy refused " + named(subject);
    if (kind == Kind::kHostNotAllowed)
      return Hint{Denial::kNetwork, start + ". List it under 'network: {allow: [...]}'."};
    if (kind == Kind::kHostDenied)
      return Hint{Denial::kNetwork, start + ", which 'network: {deny: [...]}' names."};
    if (kind == Kind::kAddressBlocked)
      return Hint{Denial::kNetwork, start +
                                        ", whose address is not public. 'network: "
                                        "{allow-private: [RANGE]}' admits a mirror."};
  }
  return std::nullopt;
}

Guess closed_socket(const FailedCommand& failed) {
  if (!failed.enforces(Guarantee::kNoUnfilteredNetwork)) return std::nullopt;
  for (const fs::path& path : paths_in(lines_with(failed, "(?i)connect|socket|dial"), failed)) {
    std::error_code absent;
    if (fs::is_socket(path, absent) && !os::is_within(path, failed.workspace) &&
        !failed.policy.sockets.contains(os::real_path(path).value_or(path)))
      return Hint{Denial::kNetwork,
                  shown(path, failed) +
                      " leads to a server of the host's. Start one under 'services', or list it "
                      "under 'network: {connect: [...]}'."};
  }
  return std::nullopt;
}

Guess taken_port(const FailedCommand& failed) {
  const auto& violations = failed.outcome.violations;
  const auto taken = std::ranges::find(violations, sandbox::Violation::Kind::kPortTaken,
                                       &sandbox::Violation::kind);
  // Many tools try the next port, and succeed.
  if (taken == violations.end() || failed.command.services.empty()) return std::nullopt;
  return Hint{Denial::kNetwork,
              "the landlock sandbox shares the host's ports, and another program listens on port " +
                  taken->subject + ". Stop that program, or use another port."};
}

Guess server_down(const FailedCommand& failed) {
  const auto& violations = failed.outcome.violations;
  const auto down = std::ranges::find(violations, sandbox::Violation::Kind::kServerDown,
                                      &sandbox::Violation::kind);
  if (down == violations.end()) return std::nullopt;
  return Hint{Denial::kNetwork, "no server answered at " + named(down->subject) +
                                    ", which 'connect' lists. Start it before the run."};
}

Guess no_network(const FailedCommand& failed) {
  if (!failed.enforces(Guarantee::kNoUnfilteredNetwork) ||
      !says(failed,
            "(?i)network is unreachable|failure in name resolution|(?:could not|couldn't|unable "
            "to) resolve (?:host|proxy)|"
            "name or service not known|UnknownHostException|dial (?:tcp|udp)|"
            "connection refused|(?:couldn't|could not|failed to) connect to|"
            R"(\b(?:EAI_AGAIN|ENETUNREACH|ENOTFOUND|ECONNREFUSED)\b)")) {
    return std::nullopt;
  }
  if (!failed.enforces(Guarantee::kLoopback)) return without_loopback();
  if (!failed.policy.servers.empty() || !failed.policy.sockets.empty())
    return Hint{Denial::kNetwork,
                "outside, the check reaches only what 'connect' lists, by the very name and port "
                "that it has there."};
  if (std::ranges::any_of(failed.command.services, [](const sandbox::Service& service) {
        return service.ready_port == 0 && service.ready_argv.empty();
      }))
    return Hint{
        Denial::kNetwork,
        "the check did not wait for a service that has no 'ready'. Give it a port or a command."};
  if (failed.policy.network == sandbox::Network::kFiltered)
    return Hint{Denial::kNetwork,
                "the only way out is the proxy in HTTPS_PROXY. Make the program use it, or list "
                "its server under 'network: {connect: [...]}'."};
  return Hint{
      Denial::kNetwork,
      "checks have no network, and reach only the servers that they start. Fetch dependencies in a "
      "'setup' step ('verigate setup --force' refills a cache), "
      "list a server under the check's 'services', or choose another 'profile'."};
}

}  // namespace verigate::runner::hints
