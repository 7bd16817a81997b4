// Addresses, and which of them the proxy never dials.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace verigate::sandbox {

/// IPv6, with IPv4 mapped into it.
using Address = std::array<std::uint8_t, 16>;

/// Takes every spelling that a resolver would, such as 0x7f.1, 2130706433 and [::ffff:7f00:1].
std::optional<Address> parse_address(std::string text);

std::string to_string(const Address& address);

/// Asks the host's resolver. Nothing else here touches the network.
std::vector<Address> look_up(const std::string& name);

/// Loopback, private, link-local, multicast and the like, unless in one of the `admitted` ranges.
/// No range admits a cloud's metadata service, or an address that is not one host's.
bool is_blocked(const Address& address, const std::vector<std::string>& admitted);

}  // namespace verigate::sandbox
