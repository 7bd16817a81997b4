#pragma once

#include <optional>
#include <set>

#include "sandbox/init/broker/exits.hpp"

namespace verigate::sandbox::init {

/// The addresses of this machine, less those of 127.0.0.0/8 and ::1.
struct Machine {
  std::vector<Ip> addresses;
  bool some_on_loopback_device = false;
};

/// Binds IP sockets to the loopback alone, and connects them to the command's own servers and its
/// doors alone. Each call gives zero or the error.
class IpCalls {
 public:
  IpCalls(SocketTable& sockets, const Exits& exits) : sockets_(sockets), exits_(exits) {}

  int bind(const Socket& socket, const std::string& address);
  int listen(Socket& socket, int backlog);
  int connect(Socket& socket, const std::string& address);

  /// Tells the supervisor, once, if the host has a server on that address's port.
  void tell_if_taken(const std::string& address);

  /// Sees to the connections that were not made at once. True if some are still being made.
  bool settle();

 private:
  const Machine& machine();
  std::optional<Endpoint> local(const Endpoint& endpoint);
  [[nodiscard]] bool is_port_also_foreign(const Socket& socket, std::uint16_t port) const;
  [[nodiscard]] bool has_foreign_listener(std::uint16_t port) const;
  /// Null if there is none.
  [[nodiscard]] SocketPointer door_to(const Endpoint& wanted) const;
  int connect_tcp(Socket& socket, Endpoint wanted);
  int conclude(Socket& socket);

  SocketTable& sockets_;
  const Exits& exits_;
  std::set<std::uint16_t> told_taken_;
  std::optional<Machine> machine_;
};

}  // namespace verigate::sandbox::init
