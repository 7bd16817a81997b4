#pragma once

#include <memory>

#include "sandbox/command.hpp"
#include "sandbox/os/fd.hpp"
#include "sandbox/policy.hpp"
#include "sandbox/proxy/acceptor.hpp"

namespace verigate::sandbox {

/// On the sandbox's own loopback, above the ports that the kernel hands out.
inline constexpr std::uint16_t kProxyPort = 61080;

/// Adds the variables by which programs find the proxy.
void announce_proxy(Environment& env);

/// One command's only way out. It serves on threads of its own, for as long as it lives.
class Proxy {
 public:
  /// Throws std::system_error if the proxy's module cannot be loaded.
  explicit Proxy(const NetworkRules& rules);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  void serve(os::Fd listener);

  /// Adds the hosts that were allowed and refused.
  void report(Outcome& outcome) const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Acceptor acceptor_;
};

}  // namespace verigate::sandbox
