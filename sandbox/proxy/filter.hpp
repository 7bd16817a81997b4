#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/command.hpp"
#include "sandbox/policy.hpp"
#include "sandbox/proxy/addresses.hpp"

namespace verigate::sandbox {

struct Destination {
  std::string host;
  std::uint16_t port = 0;
};

struct Verdict {
  std::string subject;  ///< HOST:PORT, in one spelling.
  std::optional<Violation::Kind> refusal;
  std::vector<Address> addresses;  ///< Those to dial. None, and no refusal, if the name is unknown.
};

using Resolver = std::function<std::vector<Address>(const std::string& name)>;

/// A name is looked up only once the lists have let it through, since a query is itself a message
/// to the outside.
Verdict judge(const Destination& destination, const NetworkRules& rules, const Resolver& resolve);

}  // namespace verigate::sandbox
