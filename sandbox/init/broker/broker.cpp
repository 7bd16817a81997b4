#include "sandbox/init/broker/broker.hpp"

#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "sandbox/init/broker/unix_calls.hpp"
#include "sandbox/init/stand_in.hpp"
#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kRetryInterval{2};
constexpr milliseconds kSweepInterval{50};

/// EPERM, because a test that meets EAFNOSUPPORT may skip itself and pass.
int objection_to(int family, int type, int protocol) {
  if (family == AF_NETLINK) return 0;
  // A datagram can be sent to any address, unseen.
  if (family == AF_UNIX) return type == SOCK_STREAM || type == SOCK_SEQPACKET ? 0 : EPERM;
  if (family != AF_INET && family != AF_INET6) return EAFNOSUPPORT;
  if (type == SOCK_STREAM && (protocol == 0 || protocol == IPPROTO_TCP)) return 0;
  if (type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP)) return 0;
  // Programs then use plain TCP.
  return protocol == IPPROTO_MPTCP ? EPROTONOSUPPORT : EPERM;
}

/// The address or the option's value that a call points to. Empty if it cannot be read.
std::optional<std::string> data_of(const Call& call) {
  if (call.number() == SYS_listen) return "";
  const std::size_t pointer = call.number() == SYS_setsockopt ? 3 : 1;
  const auto size = static_cast<std::size_t>(call.integer(pointer + 1));
  if (size > sizeof(sockaddr_storage)) return std::nullopt;
  std::string bytes = call.memory(pointer, size);
  return bytes.size() == size ? std::optional(std::move(bytes)) : std::nullopt;
}

int share_port(Socket& socket, const std::string& value) {
  const bool on = value.find_first_not_of('\0') < sizeof(int);
  socket.shares_port = socket.shares_port || (on && socket.is_tcp());
  return socket.set(SO_REUSEPORT, on ? 1 : 0);
}

bool has_timed_out(const Socket& socket, std::chrono::nanoseconds waited) {
  timeval most{};
  socklen_t size = sizeof most;
  getsockopt(socket.copy.get(), SOL_SOCKET, SO_SNDTIMEO, &most, &size);
  const std::chrono::duration<double> limit =
      std::chrono::duration<double>(most.tv_sec) + std::chrono::microseconds(most.tv_usec);
  return limit.count() > 0 && waited >= limit;
}

}  // namespace

void Broker::serve(const Call& call) { attempt({call, Clock::now()}); }

void Broker::attempt(const Waiter& waiter) try {
  const Call& call = waiter.call;
  const AsUserOf caller(call.thread());
  if (call.number() == SYS_socket) return open(call);
  const Descriptor descriptor = {call.thread(), call.integer(0)};
  const ino_t inode = socket_at(descriptor);
  if (inode == 0)
    return leaves_strangers_to_landlock(call) ? call.let_through() : call.answer(errno);
  const auto data = data_of(call);
  if (!call.is_waiting()) return;
  if (!data) return call.answer(EINVAL);
  const SocketPointer socket = sockets_.find(inode);
  if (!socket || !socket->copy) return answer_for_stranger(call, inode, *data);
  socket->last_seen = descriptor;
  socket->missed = false;

  if (call.number() == SYS_setsockopt) return call.answer(share_port(*socket, *data));
  if (call.number() == SYS_bind) return call.answer(bind(*socket, *data, call));
  if (call.number() == SYS_listen) return call.answer(listen(*socket, call.integer(1)));
  const int error = connect(*socket, *data, call);
  connecting_ = connecting_ || socket->server != nullptr;
  const bool unfinished = error == EINPROGRESS || error == EALREADY || error == EAGAIN;
  if (!unfinished || !socket->copy || !socket->blocks()) return call.answer(error);
  if (has_timed_out(*socket, Clock::now() - waiter.since))
    return call.answer(socket->is_tcp() ? EINPROGRESS : error);
  if (!call.yield_to_signal()) waiters_.push_back(waiter);
} catch (const std::system_error& error) {
  waiter.call.answer(error.code().value());
}

void Broker::open(const Call& call) {
  const int family = call.integer(0);
  const int type = call.integer(1);
  const int protocol = call.integer(2);
  if (const int error = objection_to(family, type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK), protocol);
      error != 0)
    return call.answer(error);
  Socket socket = make_socket(family, type, protocol);
  socket.last_seen = {call.thread(), call.answer_with(socket.copy, (type & SOCK_CLOEXEC) != 0)};
  if (socket.last_seen.number < 0) return call.answer(errno);
  if (sockets_.empty()) next_sweep_ = Clock::now() + kSweepInterval;
  sockets_.add(std::move(socket));
}

/// Such a Landlock also refuses to bind or connect a TCP socket that another thread swaps in.
bool Broker::leaves_strangers_to_landlock(const Call& call) const {
  return walls_.landlock_abi >= kAbiWithUnixSockets && call.number() != SYS_setsockopt;
}

/// For a socket of which we have no copy: it is connected, or Landlock confines its kind.
void Broker::answer_for_stranger(const Call& call, ino_t inode, const std::string& address) const {
  const int number = call.number();
  // A signal can make a thread repeat a call that we have already made.
  if (number == SYS_connect && sockets_.was_just_connected(inode, address)) return call.answer(0);
  if (number == SYS_setsockopt || (number == SYS_listen && sockets_.find(inode) != nullptr))
    return call.answer(0);
  if (leaves_strangers_to_landlock(call) && !read_endpoint(address)) return call.let_through();
  call.answer(number == SYS_connect ? EISCONN : EINVAL);
}

int Broker::bind(Socket& socket, const std::string& address, const Call& call) {
  if (!address.empty() && address == socket.asked) return 0;  // Repeated after a signal.
  const int error = reclaiming([&] {
    if (socket.family == AF_UNIX) return bind_unix(socket, address, call, walls_.landlock_writable);
    return socket.is_ip() ? ip_.bind(socket, address) : socket.bind(address);
  });
  if (error == 0) socket.asked = address;
  if (error == EADDRINUSE && socket.is_tcp()) ip_.tell_if_taken(address);
  if (socket.is_ip() && !socket.is_tcp() && !std::exchange(told_of_datagrams_, true))
    report({.kind = Report::Kind::kDatagramsExpected});
  return error;
}

int Broker::listen(Socket& socket, int backlog) {
  return reclaiming(
      [&] { return socket.is_ip() ? ip_.listen(socket, backlog) : listen_unix(socket, backlog); });
}

int Broker::connect(Socket& socket, const std::string& address, const Call& call) {
  socket.called = address;
  if (socket.family == AF_UNIX)
    return connect_unix(socket, address, call, sockets_, exits_.socket_files);
  return socket.is_ip() ? ip_.connect(socket, address) : socket.connect(address);
}

/// What has the address may be our copy of a socket that the command has closed.
int Broker::reclaiming(const std::function<int()>& action) {
  const int error = action();
  if (error != EADDRINUSE) return error;
  sockets_.sweep_thoroughly();
  connecting_ = ip_.settle();
  return action();
}

std::optional<milliseconds> Broker::tend() {
  const Clock::time_point now = Clock::now();
  // With many sockets or processes the chores are dear, so they get rarer.
  const auto after = [&](milliseconds interval, Clock::time_point start) {
    return start + std::max<Clock::duration>(interval, 10 * (Clock::now() - start));
  };
  if (!sockets_.empty() && (now >= next_sweep_ || sockets_.is_crowded())) {
    sockets_.sweep();
    next_sweep_ = after(kSweepInterval, now);
  }
  if ((connecting_ || !waiters_.empty()) && now >= next_retry_) {
    const Clock::time_point start = Clock::now();
    connecting_ = ip_.settle();
    for (const Waiter& waiter : std::exchange(waiters_, {})) attempt(waiter);
    next_retry_ = after(kRetryInterval, start);
  }
  if (connecting_ || !waiters_.empty()) return kRetryInterval;
  return sockets_.empty() ? std::nullopt : std::optional(kSweepInterval);
}

}  // namespace verigate::sandbox::init
