#pragma once

#include <sys/socket.h>

#include <memory>
#include <string>

#include "sandbox/init/broker/call.hpp"
#include "sandbox/init/broker/endpoint.hpp"

namespace verigate::sandbox::init {

/// A socket that we made for the command. Its calls are made on our copy, which it cannot swap.
/// Functions that give an int give zero or the error.
struct Socket {
  os::Fd copy;  ///< Empty once we have let go.
  ino_t inode = 0;
  int family = 0;
  int type = 0;
  Descriptor last_seen;
  bool missed = false;  ///< By the last search among the command's descriptors.
  os::Fd watch;         ///< For a listener that we have let go of.

  std::string asked;    ///< The address that the command bound it to, as it gave it.
  std::string address;  ///< The one that it listens on, if it was made to.
  std::string called;   ///< The one that it last asked to connect to.
  bool ipv6_only = false;
  bool shares_port = false;        ///< SO_REUSEPORT was set at some time.
  os::Fd file;                     ///< What binding it to a path created.
  std::shared_ptr<Socket> server;  ///< While its TCP connection is being made.

  [[nodiscard]] bool is_ip() const { return family == AF_INET || family == AF_INET6; }
  [[nodiscard]] bool is_tcp() const { return is_ip() && type == SOCK_STREAM; }
  [[nodiscard]] bool blocks() const;
  [[nodiscard]] bool was_connected() const;  ///< For TCP.
  [[nodiscard]] bool is_listening() const;
  [[nodiscard]] std::string own_address() const;
  [[nodiscard]] bool has(int level, int option) const;
  int set(int option, int value) const;  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] int bind(const std::string& to) const;
  /// Never waits.
  [[nodiscard]] int connect(const std::string& to) const;

  /// Closes our copy. A listener can still be asked whether it is listening.
  void let_go();
};

/// An IP socket is tied to the loopback device, and one for datagrams can neither send nor receive.
/// Throws std::system_error.
Socket make_socket(int family, int type_and_flags, int protocol);

}  // namespace verigate::sandbox::init
