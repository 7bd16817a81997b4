// A loopback without a network namespace. The command's calls to socket, bind, listen and connect
// come here. We make each socket, keep a copy, and make the other calls on that copy, with our own
// copy of the address: nothing that the command changes afterwards counts.

#pragma once

#include <chrono>
#include <optional>

#include "sandbox/init/broker/ip_calls.hpp"
#include "sandbox/init/protocol.hpp"

namespace verigate::sandbox::init {

class Broker {
 public:
  Broker(const Walls& walls, Exits exits) : walls_(walls), exits_(std::move(exits)) {}

  /// Answers now or, if the call blocks, from a later tend().
  void serve(const Call& call);

  /// Does the chores that are due. Gives the time until the next, if there will be one.
  std::optional<std::chrono::milliseconds> tend();

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiter {
    Call call;
    Clock::time_point since;
  };

  void attempt(const Waiter& waiter);
  void open(const Call& call);
  [[nodiscard]] bool leaves_strangers_to_landlock(const Call& call) const;
  void answer_for_stranger(const Call& call, ino_t inode, const std::string& address) const;
  int bind(Socket& socket, const std::string& address, const Call& call);
  int listen(Socket& socket, int backlog);
  int connect(Socket& socket, const std::string& address, const Call& call);
  int reclaiming(const std::function<int()>& action);

  const Walls& walls_;
  Exits exits_;
  SocketTable sockets_;
  IpCalls ip_{sockets_, exits_};
  std::vector<Waiter> waiters_;
  bool connecting_ = false;
  bool told_of_datagrams_ = false;
  Clock::time_point next_retry_;
  Clock::time_point next_sweep_;
};

}  // namespace verigate::sandbox::init
