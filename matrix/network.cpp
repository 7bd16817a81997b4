#include "matrix/network.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "matrix/settings.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

std::string parse_host(const std::string& text, const Location& where) {
  static const RE2 kHost(
      R"((?:\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?|\[[[:xdigit:]:.]+\])(?::[1-9]\d{0,4})?)");
  if (text.size() < 300 && RE2::FullMatch(text, kHost)) return text;
  throw MatrixError(
      where, in_quotes(text) + " is not a host",
      "Write it like example.org, '*.example.org' or example.org:443, with no scheme or path.");
}

std::string parse_range(const std::string& text, const Location& where) {
  std::string address;
  unsigned bits = 0;
  std::array<char, sizeof(in6_addr)> bytes{};
  if (RE2::FullMatch(text, R"(([^/]+)/(\d{1,3}))", &address, &bits) &&
      ((inet_pton(AF_INET, address.c_str(), bytes.data()) == 1 && bits >= 8 && bits <= 32) ||
       (inet_pton(AF_INET6, address.c_str(), bytes.data()) == 1 && bits >= 7 && bits <= 128))) {
    return text;
  }
  throw MatrixError(where, in_quotes(text) + " is not a private range",
                    "Write it like 10.20.0.0/16 or fd12::/48.");
}

std::string parse_proxy(const std::string& text, const Location& where) {
  if (RE2::FullMatch(text, R"(env|http://(?:[\w.-]+|\[[[:xdigit:]:]+\])(?::\d{1,5})?/?)"))
    return text;
  throw MatrixError(where, "this is not a usable proxy",
                    "Write it like http://proxy.example.org:3128, or 'env' to take it, with any "
                    "password, from HTTPS_PROXY.");
}

void read_servers(const Field& field, std::vector<Server>& servers) {
  constexpr std::size_t kMaxServers = 64;
  for (const NodeRef& item : scalars_of(field, kMaxServers)) {
    const Server server = parse_server(item->text, item->where);
    if (std::ranges::count(servers, server) == 0) servers.push_back(server);
  }
}

}  // namespace

void read_network(const Field& field, Network& network) {
  network.where = field.where;
  if (field.value->kind == Node::Kind::kScalar) {
    network.mode = value_of(field, parse_network_mode);
    if (network.mode == NetworkMode::kBlocked) network.connect.clear();
    return;
  }
  if (const Field* mode = find_field(mapping_of(field), "mode");
      mode != nullptr && mode->value->text == name_of(NetworkMode::kBlocked))
    network.connect.clear();
  const auto into = [](std::vector<std::string>& list, auto parse) {
    return [&list, parse](const Field& f) {
      std::ranges::move(values_of(f, kMaxListItems, parse), std::back_inserter(list));
    };
  };
  read_fields(mapping_of(field),
              {
                  {"mode", [&](const Field& f) { network.mode = value_of(f, parse_network_mode); }},
                  {"allow", into(network.allow, parse_host)},
                  {"deny", into(network.deny, parse_host)},
                  {"allow-private", into(network.private_ranges, parse_range)},
                  {"connect", [&](const Field& f) { read_servers(f, network.connect); }},
                  {"proxy", [&](const Field& f) { network.proxy = value_of(f, parse_proxy); }},
              });
}

void require_permitted_network(const Check& check, Profile profile) {
  const Network& network = check.network;
  const auto permitted = static_cast<NetworkMode>(profile);
  const NetworkMode asked = network.mode.value_or(
      network.allow.empty() ? permitted : std::max(permitted, NetworkMode::kFiltered));
  if (asked > permitted) {
    throw MatrixError(network.where,
                      "check " + in_quotes(check.name) +
                          " asks for more network than the profile '" +
                          std::string(name_of(profile)) + "' gives",
                      "Fetch what it needs before the run, or set 'profile: " +
                          std::string(name_of(static_cast<Profile>(asked))) + "'.");
  }
  if (profile == Profile::kCi && !network.connect.empty()) {
    throw MatrixError(network.where,
                      "check " + in_quotes(check.name) +
                          " connects to a server outside, which the profile 'ci' refuses",
                      "Start the server under 'services', or set 'profile: filtered'.");
  }
  if (network_of(check, {.profile = profile}) == NetworkMode::kAllowed && !network.deny.empty()) {
    throw MatrixError(network.where, "'deny' cannot hold while the network is allowed",
                      "Add 'mode: filtered', with \"allow: ['*']\" for all other hosts.");
  }
}

}  // namespace verigate::matrix
