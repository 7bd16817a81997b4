#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verigate::sandbox::init {

/// An IPv6 address, or an IPv4 one in its mapped form.
using Ip = std::array<std::uint8_t, 16>;

struct Endpoint {
  Ip ip{};
  std::uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

bool is_ipv4(const Ip& ip);
bool is_wildcard(const Ip& ip);
bool is_loopback(const Ip& ip);
Ip wildcard(bool ipv4);
Ip loopback(bool ipv4);

/// Reads a sockaddr, less its scope and flow label. Empty if it is no IP address.
std::optional<Endpoint> read_endpoint(std::string_view address);
/// The sockaddr for a socket of this family. Empty if such a socket cannot name the endpoint.
std::string write_endpoint(const Endpoint& endpoint, int family);

/// The endpoint on the loopback that stands for one on this machine, whose addresses are `own`. A
/// wildcard stays one. Empty for any other machine.
std::optional<Endpoint> on_loopback(Endpoint endpoint, const std::vector<Ip>& own);

/// Whether a server bound to `server` gets the connections made to `wanted`.
bool serves(const Endpoint& server, bool ipv6_only, const Endpoint& wanted);

}  // namespace verigate::sandbox::init
