#pragma once

#include <memory>
#include <vector>

#include "sandbox/command.hpp"
#include "sandbox/policy.hpp"
#include "sandbox/proxy/acceptor.hpp"

namespace verigate::sandbox {

/// Joins each connection at one of a sandbox's doors to that door's server, byte for byte. Nothing
/// that the command sends has a say in where it goes.
class Forwarder {
 public:
  explicit Forwarder(const std::vector<Server>& servers);

  /// `server` is its number in the list.
  void serve(os::Fd listener, std::size_t server);

  /// Adds the servers that took no connection when last called.
  void report(Outcome& outcome) const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Acceptor acceptor_;
};

}  // namespace verigate::sandbox
