// Unix sockets, where Landlock is too old to confine them. Each call gives zero or the error.

#pragma once

#include "sandbox/init/broker/socket_table.hpp"

namespace verigate::sandbox::init {

/// The caller must be under confine_new_sockets(), which keeps the file in the `writable` folders.
int bind_unix(Socket& socket, const std::string& address, const Call& call,
              const std::vector<std::string>& writable);

int listen_unix(Socket& socket, int backlog);

/// Reaches only a listener in `sockets`, or the one behind one of the `allowed` files.
int connect_unix(Socket& socket, const std::string& address, const Call& call, SocketTable& sockets,
                 const std::vector<os::Fd>& allowed);

}  // namespace verigate::sandbox::init
