#include "sandbox/init/broker/socket_table.hpp"

#include <algorithm>

#include "sandbox/init/stand_in.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {
namespace {

bool has_moved(const Socket& socket) {
  return socket.copy && socket_at(socket.last_seen) != socket.inode;
}

/// Whether a descriptor was sent to one of these sockets, and is yet to be received.
bool has_mail(const std::map<ino_t, Descriptor>& sockets) {
  return std::ranges::any_of(sockets, [](const auto& entry) {
    const auto [process, number] = entry.second;
    const AsUserOf owner(process);
    const std::string facts =
        os::read_setting("/proc/" + std::to_string(process) + "/fdinfo/" + std::to_string(number));
    return os::number_after(facts, "scm_fds:").value_or(0) > 0;
  });
}

}  // namespace

void SocketTable::add(Socket socket) {
  const ino_t inode = socket.inode;
  sockets_[inode] = std::make_shared<Socket>(std::move(socket));
}

SocketPointer SocketTable::find(ino_t inode) const {
  const auto found = sockets_.find(inode);
  return found == sockets_.end() ? nullptr : found->second;
}

std::vector<SocketPointer> SocketTable::all(
    const std::function<bool(const Socket&)>& matches) const {
  std::vector<SocketPointer> found;
  for (const auto& [inode, socket] : sockets_) {
    if (matches(*socket)) found.push_back(socket);
  }
  return found;
}

SocketPointer SocketTable::listener(const std::function<bool(const Socket&)>& matches) {
  const std::vector<SocketPointer> found =
      all([&](const Socket& socket) { return !socket.address.empty() && matches(socket); });
  if (std::ranges::any_of(found, [](const auto& socket) { return has_moved(*socket); })) sweep();
  const auto open = std::ranges::find_if(found, &Socket::is_listening);
  return open == found.end() ? nullptr : *open;
}

void SocketTable::connected(Socket& socket) {
  constexpr std::size_t kRemembered = 4096;
  const ino_t inode = socket.inode;
  just_connected_.emplace_front(inode, socket.called);
  if (just_connected_.size() > kRemembered) just_connected_.pop_back();
  socket.copy = {};
  socket.server = nullptr;
  sockets_.erase(inode);
}

bool SocketTable::was_just_connected(ino_t inode, const std::string& address) const {
  return std::ranges::find(just_connected_, std::pair(inode, address)) != just_connected_.end();
}

void SocketTable::sweep() {
  const std::vector<SocketPointer> moved = all(has_moved);
  const auto held = moved.empty() ? std::map<ino_t, Descriptor>() : sockets_of_descendants();
  const auto is_lost = [&](const SocketPointer& socket) {
    return socket->missed && !socket->asked.empty() && !held.contains(socket->inode);
  };
  const bool may_be_in_the_mail = std::ranges::any_of(moved, is_lost) && has_mail(held);
  for (const SocketPointer& socket : moved) {
    const auto found = held.find(socket->inode);
    // A search misses what is on its way from one process to another. A listener survives that
    // through its watch, and any other socket gets a second chance, or more if it is bound.
    if (found != held.end()) {
      socket->last_seen = found->second;
    } else if ((socket->missed && !(may_be_in_the_mail && is_lost(socket))) ||
               socket->is_listening()) {
      socket->let_go();
    }
    socket->missed = found == held.end();
  }
  std::erase_if(sockets_, [](const auto& entry) {
    return !entry.second->copy && !entry.second->is_listening();
  });
  size_after_sweep_ = sockets_.size();
}

bool SocketTable::is_crowded() const {
  constexpr std::size_t kGrowth = 256;
  return sockets_.size() > size_after_sweep_ + std::max(kGrowth, size_after_sweep_ / 4);
}

void SocketTable::sweep_thoroughly() {
  sweep();
  sweep();
}

}  // namespace verigate::sandbox::init
