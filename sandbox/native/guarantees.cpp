#include "sandbox/native/guarantees.hpp"

namespace verigate::sandbox {

void add_network_guarantees(const Policy& policy, std::set<Guarantee>& enforced) {
  if (policy.network == Network::kHost) return;
  enforced.insert(Guarantee::kNoUnfilteredNetwork);
  if (!policy.sockets.empty()) return;
  enforced.insert(Guarantee::kNoHostSockets);
  if (policy.network == Network::kLoopbackOnly && policy.servers.empty())
    enforced.insert(Guarantee::kNoNetwork);
}

std::set<Guarantee> guarantees_of_namespaces(const Policy& policy) {
  std::set<Guarantee> enforced = {Guarantee::kPathRules,        Guarantee::kPrivateTemp,
                                  Guarantee::kPrivateProcesses, Guarantee::kSeccomp,
                                  Guarantee::kNoSurvivors,      Guarantee::kNoHostSignals,
                                  Guarantee::kNestedRules,      Guarantee::kMetadataRules,
                                  Guarantee::kPrivateDevices,   Guarantee::kLoopback};
  add_network_guarantees(policy, enforced);
  if (policy.network != Network::kHost) enforced.insert(Guarantee::kPrivateLoopback);
  return enforced;
}

}  // namespace verigate::sandbox
