#include "sandbox/init/broker/ip_calls.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <cerrno>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

Machine inspect_machine() {
  ifaddrs* first = nullptr;
  os::check(getifaddrs(&first), "list the machine's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  Machine machine;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr) continue;
    const std::size_t size =
        entry->ifa_addr->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
    const auto endpoint = read_endpoint({reinterpret_cast<const char*>(entry->ifa_addr), size});
    if (!endpoint || is_loopback(endpoint->ip)) continue;
    machine.addresses.push_back(endpoint->ip);
    if ((entry->ifa_flags & IFF_LOOPBACK) != 0) machine.some_on_loopback_device = true;
  }
  return machine;
}

Endpoint endpoint_in(const std::string& address) {
  return read_endpoint(address).value_or(Endpoint{});
}

/// Where a listener believes that it is.
Endpoint claimed_by(const Socket& server) {
  Endpoint claimed = endpoint_in(server.address);
  if (const Ip asked = endpoint_in(server.asked).ip; is_wildcard(asked)) claimed.ip = asked;
  return claimed;
}

int abandon(Socket& socket) {
  if (socket.server || !socket.is_tcp())
    static_cast<void>(socket.connect(std::string(sizeof(sockaddr), '\0')));
  socket.server = nullptr;
  return ECONNREFUSED;
}

}  // namespace

const Machine& IpCalls::machine() {
  if (!machine_) machine_ = inspect_machine();
  return *machine_;
}

/// In a container, the machine's name leads to the address of its network card.
std::optional<Endpoint> IpCalls::local(const Endpoint& endpoint) {
  return is_loopback(endpoint.ip) ? endpoint : on_loopback(endpoint, machine().addresses);
}

/// The kernel keeps others off the port of a listener, unless both set SO_REUSEPORT.
bool IpCalls::is_port_also_foreign(const Socket& socket, std::uint16_t port) const {
  return (socket.shares_port || !socket.is_listening()) && has_foreign_listener(port);
}

void IpCalls::tell_if_taken(const std::string& address) {
  const std::uint16_t port = endpoint_in(address).port;
  if (has_foreign_listener(port) && told_taken_.insert(port).second)
    report({.kind = Report::Kind::kPortTaken, .detail = std::to_string(port)});
}

SocketPointer IpCalls::door_to(const Endpoint& wanted) const {
  const auto door =
      std::ranges::find(exits_.doors, wanted, [](const auto& one) { return one.first; });
  return door == exits_.doors.end() ? nullptr : door->second;
}

bool IpCalls::has_foreign_listener(std::uint16_t port) const {
  return std::ranges::any_of(listeners_on(port),
                             [&](ino_t inode) { return sockets_.find(inode) == nullptr; });
}

int IpCalls::bind(const Socket& socket, const std::string& address) {
  const auto asked = read_endpoint(address);
  if (!asked) return EAFNOSUPPORT;
  auto place = local(*asked);
  if (!place) return EADDRNOTAVAIL;
  // The device keeps a wildcard from every other address, unless the device has that too.
  if (is_wildcard(place->ip) && machine().some_on_loopback_device)
    place->ip = loopback(is_ipv4(place->ip) || !socket.has(IPPROTO_IPV6, IPV6_V6ONLY));
  if (!socket.is_tcp()) {
    // It would otherwise take the datagrams that are meant for a server of the host's.
    socket.set(SO_REUSEADDR, 0);
    socket.set(SO_REUSEPORT, 0);
  } else if (socket.shares_port && place->port != 0 && is_port_also_foreign(socket, place->port)) {
    return EADDRINUSE;
  }
  return socket.bind(write_endpoint(*place, socket.family));
}

int IpCalls::listen(Socket& socket, int backlog) {
  if (socket.is_tcp() && socket.asked.empty()) {
    socket.asked = write_endpoint({.ip = wildcard(socket.family == AF_INET)}, socket.family);
    if (const int error = bind(socket, socket.asked); error != 0) return error;
  } else if (socket.shares_port &&
             is_port_also_foreign(socket, endpoint_in(socket.own_address()).port)) {
    return EADDRINUSE;
  }
  if (::listen(socket.copy.get(), backlog) != 0) return errno;
  // Neither can change while it listens.
  socket.address = socket.own_address();
  socket.ipv6_only = socket.has(IPPROTO_IPV6, IPV6_V6ONLY);
  return 0;
}

int IpCalls::connect(Socket& socket, const std::string& address) {
  // AF_UNSPEC undoes a connection.
  if (address.starts_with(std::string(sizeof(sa_family_t), '\0'))) {
    abandon(socket);
    return 0;
  }
  const auto asked = read_endpoint(address);
  if (!asked) return EAFNOSUPPORT;
  if (socket.is_tcp() && door_to(*asked)) return connect_tcp(socket, *asked);
  auto wanted = local(*asked);
  if (!wanted) return ENETUNREACH;
  if (is_wildcard(wanted->ip)) wanted->ip = loopback(is_ipv4(wanted->ip));
  // By this, which sends nothing, getaddrinfo learns whether to put ::1 before 127.0.0.1.
  if (!socket.is_tcp()) return socket.connect(write_endpoint(*wanted, socket.family));
  return connect_tcp(socket, *wanted);
}

int IpCalls::connect_tcp(Socket& socket, Endpoint wanted) {
  if (socket.server && socket.was_connected()) return conclude(socket);
  SocketPointer server = door_to(wanted);
  if (!server)
    server = sockets_.listener([&](const Socket& other) {
      return other.is_tcp() && serves(claimed_by(other), other.ipv6_only, wanted);
    });
  if (!server || is_port_also_foreign(*server, wanted.port)) return abandon(socket);
  const Endpoint place = endpoint_in(server->address);
  if (!serves(place, server->ipv6_only, wanted)) wanted = place;
  const bool blocks = socket.blocks();
  const int error = socket.connect(write_endpoint(wanted, socket.family));
  if (error != 0 && error != EINPROGRESS) return error;
  if (error == EINPROGRESS || !socket.server) socket.server = server;
  if (!socket.was_connected()) return error;
  if (conclude(socket) != 0) return ECONNREFUSED;
  return blocks ? 0 : error;
}

/// If the server was shut down meanwhile, another may have taken its port and the connection.
int IpCalls::conclude(Socket& socket) {
  if (is_port_also_foreign(*socket.server, endpoint_in(socket.server->address).port))
    return abandon(socket);
  sockets_.connected(socket);
  return 0;
}

bool IpCalls::settle() {
  bool some_left = false;
  for (const SocketPointer& socket :
       sockets_.all([](const Socket& one) { return one.server != nullptr; })) {
    if (socket->was_connected()) {
      conclude(*socket);
    } else if (!socket->server->is_listening()) {
      abandon(*socket);  // The kernel would go on calling whoever has the port next.
    } else {
      some_left = true;
    }
  }
  return some_left;
}

}  // namespace verigate::sandbox::init
