#include "sandbox/proxy/forwarder.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <set>

#include "sandbox/os/sockets.hpp"

namespace verigate::sandbox {
namespace {

/// Each takes two of the 1,024 descriptors that a process usually may have.
constexpr std::size_t kMaxConnections = 400;

/// One direction of a connection.
class Flow {
 public:
  Flow(const os::Fd& from, const os::Fd& to) : from_(from.get()), to_(to.get()) {}

  [[nodiscard]] bool is_open() const { return open_; }

  [[nodiscard]] pollfd awaits() const {
    if (!unsent_.empty()) return {to_, POLLOUT, 0};
    return {open_ ? from_ : -1, POLLIN, 0};
  }

  /// False if the connection is broken.
  bool advance() {
    if (unsent_.empty()) {
      const ssize_t got = recv(from_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      if (got < 0) return errno == EAGAIN;
      unsent_ = {buffer_.data(), static_cast<std::size_t>(got)};
      if (got == 0) {
        open_ = false;
        shutdown(to_, SHUT_WR);
        return true;
      }
    }
    const ssize_t sent = send(to_, unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) return errno == EAGAIN;
    unsent_.remove_prefix(static_cast<std::size_t>(sent));
    return true;
  }

 private:
  int from_;
  int to_;
  bool open_ = true;
  std::vector<char> buffer_ = std::vector<char>(65536);
  std::string_view unsent_;
};

/// So that its peer sees a reset, and not the orderly end of what was sent.
void reset_on_close(const os::Fd& socket) {
  constexpr linger kAtOnce = {.l_onoff = 1, .l_linger = 0};
  setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &kAtOnce, sizeof kAtOnce);
}

/// False if it did not end in order.
bool join(const os::Fd& client, const os::Fd& server, int stop) {
  constexpr int kOn = 1;
  for (const os::Fd* end : {&client, &server})
    setsockopt(end->get(), IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
  Flow out(client, server);
  Flow back(server, client);
  while (out.is_open() || back.is_open()) {
    std::array<pollfd, 3> events = {out.awaits(), back.awaits(), {stop, POLLIN, 0}};
    poll(events.data(), events.size(), -1);
    if (events[0].revents != 0 && !out.advance()) return false;
    if (events[1].revents != 0 && !back.advance()) return false;
    // What the command sent before it ended still goes out.
    if (events[2].revents != 0 && events[0].revents == 0) return true;
  }
  return true;
}

os::Fd dial(const Server& server) {
  for (const std::string& address : server.addresses) {
    try {
      return os::connect_to(SOCK_STREAM, address + ":" + std::to_string(server.port));
    } catch (const std::system_error&) {
      continue;
    }
  }
  return {};
}

}  // namespace

struct Forwarder::Shared {
  std::vector<Server> servers;
  std::mutex mutex;
  std::set<std::size_t> down;

  void attend(std::size_t number, const os::Fd& client, int stop) {
    const os::Fd server = dial(servers[number]);
    {
      const std::scoped_lock lock(mutex);
      down.erase(number);
      if (!server) down.insert(number);
    }
    if (server && join(client, server, stop)) return;
    reset_on_close(client);
    reset_on_close(server);
  }
};

Forwarder::Forwarder(const std::vector<Server>& servers)
    : shared_(std::make_shared<Shared>()), acceptor_(kMaxConnections) {
  shared_->servers = servers;
}

void Forwarder::serve(os::Fd listener, std::size_t server) {
  acceptor_.serve(std::move(listener), [shared = shared_, server](os::Fd client, int stop) {
    shared->attend(server, client, stop);
  });
}

void Forwarder::report(Outcome& outcome) const {
  const std::scoped_lock lock(shared_->mutex);
  for (const std::size_t number : shared_->down) {
    const Server& server = shared_->servers[number];
    outcome.violations.push_back(
        {Violation::Kind::kServerDown,
         (server.host.empty() ? "localhost" : server.host) + ":" + std::to_string(server.port)});
  }
}

}  // namespace verigate::sandbox
