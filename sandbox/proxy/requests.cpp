#include "sandbox/proxy/requests.hpp"

#include <sstream>
#include <stdexcept>

#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/IPAddress.h>
#include <Poco/URI.h>

namespace verigate::sandbox {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

std::size_t byte_at(std::string_view bytes, std::size_t at) {
  return static_cast<unsigned char>(bytes.at(at));
}

Destination destination_in(const std::string& authority) {
  require(authority.find_first_of("@/?#\\%") == std::string::npos, "a proxy takes HOST:PORT");
  const Poco::URI uri("http://" + authority);
  require(!uri.getHost().empty(), "the request names no host");
  return {uri.getHost(), uri.getPort()};
}

}  // namespace

std::string authority_of(const Destination& destination) {
  const std::string& host = destination.host;
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
         std::to_string(destination.port);
}

std::optional<Request> parse_http(std::string_view bytes,
                                  const std::optional<std::string>& upstream_headers) {
  const std::size_t end = bytes.substr(0, kMaxHeadBytes).find("\r\n\r\n");
  require(end != std::string_view::npos || bytes.size() < kMaxHeadBytes,
          "the request's head is larger than 64 KiB");
  if (end == std::string_view::npos) return std::nullopt;
  std::istringstream input{std::string(bytes.substr(0, end + 4))};
  Poco::Net::HTTPRequest http;
  http.read(input);
  const std::string target = http.getURI();
  if (http.getMethod() == "CONNECT") return Request{destination_in(target), end + 4};

  constexpr std::string_view kScheme = "http://";
  require(target.starts_with(kScheme), "a proxy takes a whole http:// URL, or CONNECT");
  const std::size_t path = std::min(target.find_first_of("/?", kScheme.size()), target.size());
  const std::string authority = target.substr(kScheme.size(), path - kScheme.size());
  Request request = {destination_in(authority), end + 4};
  // Only this request has been judged, so no second one may follow it to another proxy.
  if (!http.has("Transfer-Encoding"))
    request.body =
        http.hasContentLength()
            ? static_cast<std::uint64_t>(std::max<Poco::Int64>(http.getContentLength64(), 0))
            : 0;
  require(!upstream_headers || !http.has("Transfer-Encoding"),
          "a chunked body cannot go through the upstream proxy");
  if (!upstream_headers)
    http.setURI((target.substr(path).starts_with('/') ? "" : "/") + target.substr(path));
  for (const char* name :
       {"Host", "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization"})
    http.erase(name);
  http.set("Host", authority);
  http.set("Connection", "close");
  std::ostringstream output;
  http.write(output);
  std::string head = output.str();
  request.head = head.insert(head.size() - 2, upstream_headers.value_or(""));
  return request;
}

std::optional<std::size_t> parse_socks_greeting(std::string_view bytes) {
  if (bytes.size() < 2 || bytes.size() < 2 + byte_at(bytes, 1)) return std::nullopt;
  require(bytes.substr(2, byte_at(bytes, 1)).find('\0') != std::string_view::npos,
          "the client insists on authentication");
  return 2 + byte_at(bytes, 1);
}

std::optional<Request> parse_socks(std::string_view bytes) {
  // Version, command, a zero, the kind of address, the address and the port.
  if (bytes.size() < 5) return std::nullopt;
  const std::size_t kind = byte_at(bytes, 3);
  require(bytes.starts_with("\5\1") && (kind == 1 || kind == 3 || kind == 4),
          "only CONNECT is served");
  const bool is_name = kind == 3;
  const std::size_t start = is_name ? 5 : 4;
  const std::size_t size = is_name ? byte_at(bytes, 4) : 4 * kind;
  if (bytes.size() < start + size + 2) return std::nullopt;
  const std::string address(bytes.substr(start, size));
  require(!is_name || address.find_first_of(std::string_view("\0\r\n %", 5)) == std::string::npos,
          "that is no host name");
  const auto port = static_cast<std::uint16_t>(byte_at(bytes, start + size) * 256 +
                                               byte_at(bytes, start + size + 1));
  return Request{
      {is_name ? address
               : Poco::Net::IPAddress(address.data(), static_cast<socklen_t>(size)).toString(),
       port},
      start + size + 2};
}

}  // namespace verigate::sandbox
