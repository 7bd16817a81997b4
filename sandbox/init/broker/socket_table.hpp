#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "sandbox/init/broker/socket.hpp"

namespace verigate::sandbox::init {

using SocketPointer = std::shared_ptr<Socket>;

/// The command's sockets that are not yet connected, or that listen. Nothing tells us when it
/// closes one, and our copy would keep that open, so we look for those that it no longer holds.
class SocketTable {
 public:
  void add(Socket socket);
  /// Null if there is none.
  [[nodiscard]] SocketPointer find(ino_t inode) const;
  [[nodiscard]] std::vector<SocketPointer> all(
      const std::function<bool(const Socket&)>& matches) const;
  [[nodiscard]] bool empty() const { return sockets_.empty(); }
  /// Whether it has grown so much since the last sweep that our descriptors might run out.
  [[nodiscard]] bool is_crowded() const;

  /// One that matches, listens, and has not been closed by the command; or null.
  SocketPointer listener(const std::function<bool(const Socket&)>& matches);

  /// A connected socket needs nothing more of us.
  void connected(Socket& socket);
  [[nodiscard]] bool was_just_connected(ino_t inode, const std::string& address) const;

  /// Lets go of the listeners that the command has closed, and of other sockets at the second miss.
  void sweep();
  /// For when an address is wanted.
  void sweep_thoroughly();

 private:
  std::map<ino_t, SocketPointer> sockets_;
  std::deque<std::pair<ino_t, std::string>> just_connected_;
  std::size_t size_after_sweep_ = 0;
};

}  // namespace verigate::sandbox::init
