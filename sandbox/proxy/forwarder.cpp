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
#include "sandbox/proxy/flow.hpp"

namespace verigate::sandbox {
namespace {

/// Each takes two of the 1,024 descriptors that a process usually may have.
constexpr std::size_t kMaxConnections = 400;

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
  Flow out = {client.get(), server.get()};
  Flow back = {server.get(), client.get()};
  while (!out.ended || !back.ended) {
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
