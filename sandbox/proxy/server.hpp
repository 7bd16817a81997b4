// The part of the proxy that speaks HTTP and SOCKS.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/proxy/filter.hpp"

namespace verigate::sandbox {

struct Route {
  std::optional<std::string> refusal;  ///< Why not, for the client.
  std::vector<std::string> addresses;
};

struct ServerSettings {
  int stop = -1;  ///< Readable once the connection is to be dropped.
  std::optional<std::string> upstream;
  std::function<Route(const Destination&)> route;
};

/// Serves one connection to its end, and closes it. Throws nothing.
void serve_client(int client, const ServerSettings& settings);

}  // namespace verigate::sandbox
