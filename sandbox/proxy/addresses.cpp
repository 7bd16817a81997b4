#include "sandbox/proxy/addresses.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <cstring>

namespace verigate::sandbox {
namespace {

constexpr std::size_t kIpv4Offset = 12;

constexpr std::array kNever = {
    "0.0.0.0/8", "::/128", "224.0.0.0/3", "ff00::/8",
    // Metadata: most clouds, ECS and EKS, Tencent, Alibaba, Azure, Oracle, and over IPv6.
    "169.254.169.0/24", "169.254.170.0/24", "169.254.0.23/32", "100.100.100.200/32",
    "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128"};

constexpr std::array kPrivate = {
    "127.0.0.0/8",   "10.0.0.0/8",     "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16",
    "100.64.0.0/10", "192.0.0.0/24",   "198.18.0.0/15", "::1/128",        "fc00::/7",
    "fe80::/9",      "64:ff9b:1::/48", "2001::/32"};

Address from_ipv4(const void* bytes) {
  Address address{};
  address[10] = address[11] = 0xFF;
  std::memcpy(&address[kIpv4Offset], bytes, 4);
  return address;
}

bool is_in(const Address& address, const std::string& range) {
  const std::size_t slash = range.find('/');
  const auto base = parse_address(range.substr(0, slash));
  if (!base || slash == std::string::npos) return false;
  const std::size_t bits = std::strtoul(range.c_str() + slash + 1, nullptr, 10) +
                           (range.find(':') == std::string::npos ? 8 * kIpv4Offset : 0);
  for (std::size_t bit = 0; bit < std::min<std::size_t>(bits, 128); ++bit) {
    if (((address.at(bit / 8) ^ base->at(bit / 8)) & (0x80U >> bit % 8)) != 0) return false;
  }
  return true;
}

/// The IPv4 address that a gateway would take a packet to.
std::optional<Address> carried(const Address& address) {
  if (is_in(address, "2002::/16")) return from_ipv4(&address[2]);
  const bool at_end = is_in(address, "64:ff9b::/96") || is_in(address, "::ffff:0:0:0/96") ||
                      (is_in(address, "::/96") && !is_in(address, "::/127"));
  return at_end ? std::optional(from_ipv4(&address[kIpv4Offset])) : std::nullopt;
}

}  // namespace

std::optional<Address> parse_address(std::string text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.ends_with('.')) text.pop_back();
  if (in_addr ipv4{};
      text.find_first_of(" \t\n\v\f\r") == std::string::npos && inet_aton(text.c_str(), &ipv4) == 1)
    return from_ipv4(&ipv4);
  Address address{};
  return inet_pton(AF_INET6, text.substr(0, text.find('%')).c_str(), address.data()) == 1
             ? std::optional(address)
             : std::nullopt;
}

std::string to_string(const Address& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool is_ipv4 = is_in(address, "0.0.0.0/0");
  return inet_ntop(is_ipv4 ? AF_INET : AF_INET6, &address[is_ipv4 ? kIpv4Offset : 0], text.data(),
                   text.size());
}

std::vector<Address> look_up(const std::string& name) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  std::vector<Address> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    if (const auto address = parse_address(text.data())) addresses.push_back(*address);
  }
  freeaddrinfo(first);
  return addresses;
}

bool is_blocked(const Address& address, const std::vector<std::string>& admitted) {
  const auto holds = [&](const std::string& range) { return is_in(address, range); };
  if (std::ranges::any_of(kNever, holds)) return true;
  if (const auto inner = carried(address)) return is_blocked(*inner, admitted);
  return std::ranges::any_of(kPrivate, holds) && std::ranges::none_of(admitted, holds);
}

}  // namespace verigate::sandbox
