#pragma once

#include <optional>

#include "sandbox/init/broker/socket_table.hpp"

namespace verigate::sandbox::init {

/// The addresses of this machine, less those of 127.0.0.0/8 and ::1.
struct Machine {
  std::vector<Ip> addresses;
  bool some_on_loopback_device = false;
};

/// Binds IP sockets to the loopback alone, and connects them to the command's own servers alone.
/// Each call gives zero or the error.
class IpCalls {
 public:
  explicit IpCalls(SocketTable& sockets) : sockets_(sockets) {}

  int bind(const Socket& socket, const std::string& address);
  int listen(Socket& socket, int backlog);
  int connect(Socket& socket, const std::string& address);

  /// Sees to the connections that were not made at once. True if some are still being made.
  bool settle();

 private:
  const Machine& machine();
  std::optional<Endpoint> local(const Endpoint& endpoint);
  [[nodiscard]] bool is_port_also_foreign(const Socket& socket, std::uint16_t port) const;
  int connect_tcp(Socket& socket, Endpoint wanted);
  int conclude(Socket& socket);

  SocketTable& sockets_;
  std::optional<Machine> machine_;
};

}  // namespace verigate::sandbox::init
