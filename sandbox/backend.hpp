#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "sandbox/command.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

enum class Guarantee : std::uint8_t {
  kNoNetwork,
  kPathRules,
  kPrivateTemp,
  kPrivateProcesses,
  kNoCapabilities,
  kSeccomp,
  kLandlock,
  kNoSurvivors,
};

/// The names that receipts use, indexed by Guarantee.
const std::vector<std::string_view>& guarantee_names();

/// One way of confining a command. Safe to use from a program with threads.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;

  /// What run() enforces under `policy` on this host.
  [[nodiscard]] virtual std::set<Guarantee> guarantees(const Policy& policy) const = 0;

  /// Runs the command in a fresh sandbox and waits for it. A command with no words tries the whole
  /// set-up, which is the only reliable way to learn whether the host allows it.
  [[nodiscard]] virtual Outcome run(const Policy& policy, const Command& command,
                                    const Observer& observer) const = 0;
};

/// Linux namespaces, with seccomp and Landlock inside them.
std::unique_ptr<Backend> make_namespaces_backend();

/// Supervises the command but confines nothing.
std::unique_ptr<Backend> make_unconfined_backend();

}  // namespace verigate::sandbox
