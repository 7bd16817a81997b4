#include "sandbox/native/doors.hpp"

#include <strings.h>

#include <algorithm>
#include <set>

#include "sandbox/os/split.hpp"
#include "sandbox/proxy/addresses.hpp"

namespace verigate::sandbox {
namespace {

bool has_name(const Server& server) { return !server.host.empty() && !parse_address(server.host); }

std::vector<std::string> addresses_inside(const Server& server, const Policy& policy,
                                          bool own_network) {
  if (!own_network || !has_name(server)) return server.addresses;
  const auto first = std::ranges::find(policy.servers, server.host, &Server::host);
  return {"127.0.2." + std::to_string(first - policy.servers.begin() + 1)};
}

/// The address and the names in a line of /etc/hosts.
std::vector<std::string> words_of(std::string line) {
  std::ranges::replace(line, '\t', ' ');
  return os::split(line.substr(0, line.find_first_of("#\r")), ' ');
}

bool is_same_name(const std::string& one, const std::string& other) {
  return strcasecmp(one.c_str(), other.c_str()) == 0;
}

/// The addresses that the text gives to a name.
std::set<std::string> addresses_in(const std::string& text, const std::string& name) {
  std::set<std::string> found;
  for (const std::string& line : os::split(text, '\n')) {
    const std::vector<std::string> words = words_of(line);
    if (std::ranges::any_of(words, [&](const auto& word) { return is_same_name(word, name); }))
      found.insert(words.front());
  }
  return found;
}

std::string without_name(const std::string& text, const std::string& name) {
  std::string kept;
  for (const std::string& line : os::split(text, '\n')) {
    std::vector<std::string> words = words_of(line);
    if (std::erase_if(words, [&](const auto& word) { return is_same_name(word, name); }) == 0) {
      kept.append(line) += '\n';
    } else if (words.size() > 1) {
      for (const std::string& word : words)
        kept.append(word) += &word == &words.back() ? '\n' : ' ';
    }
  }
  return kept;
}

}  // namespace

std::vector<init::Door> plan_doors(const Policy& policy, bool own_network) {
  std::vector<init::Door> doors;
  for (std::size_t i = 0; policy.network != Network::kHost && i < policy.servers.size(); ++i) {
    const Server& server = policy.servers[i];
    for (const std::string& ip : addresses_inside(server, policy, own_network)) {
      const auto is_same = [&](const init::Door& door) {
        return door.ip == ip && door.port == server.port;
      };
      if (std::ranges::any_of(doors, is_same)) continue;
      doors.push_back(
          {.ip = ip,
           .port = server.port,
           .server = static_cast<std::uint16_t>(i),
           .optional = ip.find(':') != std::string::npos && server.addresses.size() > 1});
    }
  }
  return doors;
}

std::string hosts_with_doors(const std::string& text, const Policy& policy, bool own_network) {
  std::string result = text;
  for (const Server& server : policy.servers) {
    if (policy.network == Network::kHost || !has_name(server)) continue;
    const std::vector<std::string> wanted = addresses_inside(server, policy, own_network);
    if (addresses_in(result, server.host) == std::set(wanted.begin(), wanted.end())) continue;
    result = without_name(result, server.host);
    for (const std::string& ip : wanted) result.append(ip).append(" ").append(server.host) += '\n';
  }
  return result;
}

bool is_at_outer_address(const Server& server) {
  return !server.host.empty() && !has_name(server) &&
         std::ranges::any_of(server.addresses, [](const std::string& ip) {
           return ip != "::1" && !ip.starts_with("127.");
         });
}

}  // namespace verigate::sandbox
