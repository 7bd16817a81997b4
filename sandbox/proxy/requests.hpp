// Each parser takes what has come so far. It gives nothing if that is too little, and throws
// std::exception if it is wrong.

#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "sandbox/proxy/filter.hpp"

namespace verigate::sandbox {

inline constexpr std::size_t kMaxHeadBytes = 65536;

struct Request {
  Destination destination;
  std::size_t size = 0;  ///< The bytes that it took.
  /// For plain HTTP: what to send on, and how many of the client's bytes may follow.
  std::optional<std::string> head;
  std::uint64_t body = std::numeric_limits<std::uint64_t>::max();
};

/// With `upstream_headers`, the head is made for another proxy and not for the server.
std::optional<Request> parse_http(std::string_view bytes,
                                  const std::optional<std::string>& upstream_headers);

/// The size of a SOCKS5 greeting that offers to do without authentication.
std::optional<std::size_t> parse_socks_greeting(std::string_view bytes);
std::optional<Request> parse_socks(std::string_view bytes);

/// HOST:PORT, with an IPv6 address in brackets.
std::string authority_of(const Destination& destination);

}  // namespace verigate::sandbox
