#include "sandbox/proxy/filter.hpp"

#include <algorithm>
#include <cctype>

namespace verigate::sandbox {
namespace {

using Kind = Violation::Kind;

std::string spelling_of(std::string host) {
  if (const auto address = parse_address(host)) {
    const std::string text = to_string(*address);
    return text.find(':') == std::string::npos ? text : "[" + text + "]";
  }
  if (host.ends_with('.')) host.pop_back();
  std::ranges::transform(host, host.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return host;
}

bool is_name(const std::string& host) {
  return !host.empty() && host.size() <= 253 && !host.starts_with('.') && !host.ends_with('.') &&
         host.find("..") == std::string::npos &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string::npos;
}

bool lists(const std::vector<std::string>& patterns, const std::string& host, std::uint16_t port) {
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    if (const std::size_t colon = pattern.rfind(':');
        colon != std::string::npos && !pattern.ends_with(']')) {
      if (pattern.substr(colon + 1) != std::to_string(port)) return false;
      pattern.resize(colon);
    }
    pattern = spelling_of(pattern);
    return pattern == "*" || pattern == host ||
           (pattern.starts_with("*.") && host.ends_with(pattern.substr(1)) && !parse_address(host));
  });
}

}  // namespace

Verdict judge(const Destination& destination, const NetworkRules& rules, const Resolver& resolve) {
  const std::string host = spelling_of(destination.host);
  const std::uint16_t port = destination.port;
  const std::string subject = host.substr(0, 255) + ":" + std::to_string(port);
  const auto blocked = [&](const Address& address) {
    return is_blocked(address, rules.private_ranges);
  };
  const auto known =
      parse_address(host == "localhost" || host.ends_with(".localhost") ? "127.0.0.1" : host);
  if (known && blocked(*known)) return {subject, Kind::kAddressBlocked};
  if (lists(rules.deny, host, port)) return {subject, Kind::kHostDenied};
  if (!known && !is_name(host)) return {subject, Kind::kHostNotAllowed};
  if (!lists(rules.allow, host, port) && !(rules.ask && rules.ask(host, port)))
    return {subject, Kind::kHostNotAllowed};

  std::vector<Address> addresses = known ? std::vector{*known} : resolve(host);
  if (addresses.empty()) return {subject};
  // An upstream proxy picks among them itself.
  if (std::erase_if(addresses, blocked) > 0 && (addresses.empty() || rules.upstream))
    return {subject, Kind::kAddressBlocked};
  const auto denied = [&](const Address& address) {
    return lists(rules.deny, spelling_of(to_string(address)), port);
  };
  if (std::ranges::any_of(addresses, denied)) return {subject, Kind::kHostDenied};
  return {subject, std::nullopt, addresses};
}

}  // namespace verigate::sandbox
