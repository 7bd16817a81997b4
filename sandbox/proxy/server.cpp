#include "sandbox/proxy/server.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <sstream>

#include <Poco/Base64Encoder.h>
#include <Poco/Net/StreamSocket.h>
#include <Poco/Net/StreamSocketImpl.h>
#include <Poco/URI.h>

#include "sandbox/proxy/flow.hpp"
#include "sandbox/proxy/requests.hpp"

namespace verigate::sandbox {
namespace {

using namespace std::chrono_literals;
using Poco::Net::SocketAddress;
using Poco::Net::StreamSocket;

constexpr std::chrono::milliseconds kHandshake = 30s;
constexpr std::chrono::milliseconds kDial = 10s;
constexpr std::chrono::milliseconds kIdle = 5min;

int fd_of(const StreamSocket& socket) { return socket.impl()->sockfd(); }

class Connection {
 public:
  Connection(int client, const ServerSettings& settings)
      : settings_(settings), client_(new Poco::Net::StreamSocketImpl(client)) {
    client_.setBlocking(false);
  }

  void serve() {
    Request request;
    try {
      request = read_request();
    } catch (const std::exception& error) {
      return answer("400 Bad Request", '\7', error.what());
    }
    const Route route = settings_.route(request.destination);
    if (route.refusal) return answer("403 Forbidden", '\2', *route.refusal);
    if (!(settings_.upstream ? dial_upstream(request)
                             : dial(route.addresses, request.destination.port))) {
      return answer("502 Bad Gateway", '\4',
                    authority_of(request.destination) + " cannot be reached");
    }
    if (!request.head) answer("200 Connection established", '\0', "");
    const std::string early = std::exchange(up_.pending, request.head.value_or(""));
    up_.allowance = request.body;
    up_.take(early);
    relay();
  }

 private:
  /// The last is the stop signal's place. False after a timeout.
  template <std::size_t kCount>
  bool wait(std::array<pollfd, kCount>& events, std::chrono::milliseconds patience) const {
    events.back() = {settings_.stop, POLLIN, 0};
    const long ready = TEMP_FAILURE_RETRY(
        poll(events.data(), kCount, static_cast<int>(std::max(patience, 0ms).count())));
    if (ready < 0 || events.back().revents != 0) throw std::runtime_error("the check has ended");
    return ready > 0;
  }

  /// Reads until `parse` has enough.
  template <typename Parse>
  auto read(Flow& flow, const Parse& parse) {
    const auto deadline = std::chrono::steady_clock::now() + kHandshake;
    while (true) {
      if (auto parsed = parse(std::string_view(flow.pending))) return *parsed;
      std::array<pollfd, 2> events = {{{flow.from, POLLIN, 0}}};
      if (flow.ended ||
          !wait(events, std::chrono::ceil<std::chrono::milliseconds>(
                            deadline - std::chrono::steady_clock::now())) ||
          !flow.receive())
        throw std::runtime_error("the request is incomplete");
    }
  }

  Request read_request() {
    socks_ = read(up_, [](std::string_view bytes) {
      return bytes.empty() ? std::nullopt : std::optional(bytes[0] == '\5');
    });
    if (socks_) {
      up_.pending.erase(0, read(up_, parse_socks_greeting));
      client_.sendBytes("\5\0", 2, MSG_NOSIGNAL);
    }
    const auto headers = settings_.upstream ? std::optional(upstream_headers()) : std::nullopt;
    Request request = read(up_, [&](std::string_view bytes) {
      return socks_ ? parse_socks(bytes) : parse_http(bytes, headers);
    });
    up_.pending.erase(0, request.size);
    return request;
  }

  void answer(const std::string& status, char socks_code, const std::string& reason) {
    std::string text =
        "HTTP/1.1 " + status + "\r\n" +
        (reason.empty() ? "\r\n" : "Connection: close\r\n\r\nverigate: " + reason + "\n");
    if (socks_) text = {'\5', socks_code, 0, 1, 0, 0, 0, 0, 0, 0};
    client_.sendBytes(text.data(), static_cast<int>(text.size()), MSG_NOSIGNAL);
  }

  bool dial(const std::vector<std::string>& addresses, std::uint16_t port) {
    for (const std::string& address : addresses) {
      try {
        server_ = StreamSocket();
        server_.connectNB(SocketAddress(address, port));
        up_.to = down_.from = fd_of(server_);
        std::array<pollfd, 2> events = {{{fd_of(server_), POLLOUT, 0}}};
        if (wait(events, kDial) && server_.impl()->socketError() == 0) return true;
      } catch (const Poco::Exception&) {
        continue;
      }
    }
    return false;
  }

  [[nodiscard]] std::string upstream_headers() const {
    const std::string user = Poco::URI(*settings_.upstream).getUserInfo();
    if (user.empty()) return "";
    std::string decoded;
    Poco::URI::decode(user, decoded);
    std::ostringstream text;
    Poco::Base64Encoder encoder(text);
    encoder.rdbuf()->setLineLength(0);
    encoder << decoded;
    encoder.close();
    return "Proxy-Authorization: Basic " + text.str() + "\r\n";
  }

  bool dial_upstream(const Request& request) {
    const Poco::URI upstream(*settings_.upstream);
    if (!dial({upstream.getHost()}, upstream.getPort())) return false;
    if (request.head) return true;
    const std::string target = authority_of(request.destination);
    const std::string connect =
        "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n" + upstream_headers() + "\r\n";
    server_.sendBytes(connect.data(), static_cast<int>(connect.size()), MSG_NOSIGNAL);
    const std::size_t size = read(down_, [](std::string_view bytes) {
      const std::size_t end = bytes.find("\r\n\r\n");
      return end == std::string_view::npos && bytes.size() < kMaxHeadBytes ? std::nullopt
                                                                           : std::optional(end + 4);
    });
    const bool accepted = down_.pending.find(" 200") == sizeof "HTTP/1.1" - 1;
    down_.pending.erase(0, size);
    return accepted;
  }

  void relay() {
    client_.setNoDelay(true);
    server_.setNoDelay(true);
    while (!up_.ended || !down_.ended) {
      std::array<pollfd, 3> events = {up_.awaits(), down_.awaits()};
      if (!wait(events, kIdle)) return;
      if (events[0].revents != 0 && !up_.advance()) return;
      if (events[1].revents != 0 && !down_.advance()) return;
    }
  }

  const ServerSettings& settings_;
  StreamSocket client_;
  StreamSocket server_;
  Flow up_ = {.from = fd_of(client_)};
  Flow down_ = {.to = fd_of(client_)};
  bool socks_ = false;
};

}  // namespace

void serve_client(int client, const ServerSettings& settings) {
  try {
    Connection(client, settings).serve();
  } catch (const std::exception&) {
    return;  // The client sees its connection close.
  }
}

}  // namespace verigate::sandbox
