#include "sandbox/init/broker/endpoint.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace verigate::sandbox::init {
namespace {

constexpr Ip kAnyIpv4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0, 0, 0, 0};
constexpr Ip kLoopbackIpv4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 127, 0, 0, 1};
constexpr Ip kLoopbackIpv6 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
constexpr std::size_t kIpv4At = 12;

template <typename Address>
Address read_as(std::string_view bytes) {
  Address address{};
  bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
  return address;
}

template <typename Address>
std::string bytes_of(const Address& address) {
  return {reinterpret_cast<const char*>(&address), sizeof address};
}

}  // namespace

bool is_ipv4(const Ip& ip) { return std::memcmp(ip.data(), kAnyIpv4.data(), kIpv4At) == 0; }
bool is_wildcard(const Ip& ip) { return ip == wildcard(is_ipv4(ip)); }
Ip wildcard(bool ipv4) { return ipv4 ? kAnyIpv4 : Ip{}; }
Ip loopback(bool ipv4) { return ipv4 ? kLoopbackIpv4 : kLoopbackIpv6; }

bool is_loopback(const Ip& ip) {
  return is_ipv4(ip) ? ip[kIpv4At] == kLoopbackIpv4[kIpv4At] : ip == kLoopbackIpv6;
}

std::optional<Endpoint> read_endpoint(std::string_view address) {
  const auto four = read_as<sockaddr_in>(address);
  Endpoint endpoint = {.ip = kAnyIpv4, .port = ntohs(four.sin_port)};
  if (four.sin_family == AF_INET && address.size() >= sizeof four) {
    std::memcpy(&endpoint.ip[kIpv4At], &four.sin_addr, sizeof four.sin_addr);
    return endpoint;
  }
  if (four.sin_family != AF_INET6 || address.size() < offsetof(sockaddr_in6, sin6_scope_id))
    return std::nullopt;
  const auto six = read_as<sockaddr_in6>(address);
  std::memcpy(endpoint.ip.data(), &six.sin6_addr, sizeof six.sin6_addr);
  return endpoint;
}

std::string write_endpoint(const Endpoint& endpoint, int family) {
  if (family == AF_INET6) {
    sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&six.sin6_addr, endpoint.ip.data(), sizeof six.sin6_addr);
    return bytes_of(six);
  }
  sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
  std::memcpy(&four.sin_addr, &endpoint.ip[kIpv4At], sizeof four.sin_addr);
  return is_ipv4(endpoint.ip) ? bytes_of(four) : "";
}

std::optional<Endpoint> on_loopback(Endpoint endpoint, const std::vector<Ip>& own) {
  if (is_loopback(endpoint.ip) || is_wildcard(endpoint.ip)) return endpoint;
  if (std::ranges::count(own, endpoint.ip) == 0) return std::nullopt;
  endpoint.ip = loopback(is_ipv4(endpoint.ip));
  return endpoint;
}

bool serves(const Endpoint& server, bool ipv6_only, const Endpoint& wanted) {
  if (server.port != wanted.port) return false;
  if (!is_wildcard(server.ip)) return server.ip == wanted.ip;
  return is_ipv4(server.ip) ? is_ipv4(wanted.ip) : !ipv6_only || !is_ipv4(wanted.ip);
}

}  // namespace verigate::sandbox::init
