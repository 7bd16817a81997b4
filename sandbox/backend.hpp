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
  kNoHostSockets,
  kNoHostSignals,
  kNestedRules,      ///< Rules also hold below a writable path.
  kMetadataRules,    ///< Modes and times outside writable paths cannot be changed.
  kPrivateDevices,   ///< /dev/shm and terminals.
  kPrivateLoopback,  ///< No process outside can connect to the command's servers.
  kNoUnfilteredNetwork,
  kLoopback,  ///< The command can connect to them.
};

/// The names that receipts use, indexed by Guarantee.
const std::vector<std::string_view>& guarantee_names();

/// A part of a policy that a backend cannot provide.
struct Obstacle {
  std::string cause;
  std::filesystem::path path;  ///< Of the rule, if it is one.
  bool best_effort = false;    ///< If not, run() refuses the policy.
};

/// One way of confining a command. Safe to use from a program with threads.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;

  /// What run() enforces under `policy` on this host.
  [[nodiscard]] virtual std::set<Guarantee> guarantees(const Policy& policy) const = 0;

  [[nodiscard]] virtual std::vector<Obstacle> obstacles(const Policy& /*policy*/) const {
    return {};
  }

  /// Why a command with no network cannot connect to its own servers on this host, if it cannot.
  [[nodiscard]] virtual std::optional<std::string> loopback_fault() const { return std::nullopt; }

  /// Runs the command in a fresh sandbox and waits for it. A command with no words tries the whole
  /// set-up, which is the only reliable way to learn whether the host allows it.
  [[nodiscard]] virtual Outcome run(const Policy& policy, const Command& command,
                                    const Observer& observer) const = 0;

  /// As run() with no words, but the sandbox may be kept for the next run() under the same policy.
  /// Until then, nothing may change the files that its rules name.
  [[nodiscard]] virtual Outcome rehearse(const Policy& policy) const { return run(policy, {}, {}); }

  /// Says that `runs` commands will follow one another, the first under about this policy. Each
  /// one's sandbox may then be begun before its turn, as far as no command can influence it.
  virtual void expect(const Policy& /*policy*/, std::size_t /*runs*/) const {}
};

/// The version of Landlock that this kernel offers, or zero.
unsigned landlock_abi();

/// Linux namespaces, with seccomp and Landlock inside them. `abi` is at most landlock_abi().
std::unique_ptr<Backend> make_namespaces_backend(unsigned abi = landlock_abi());

/// Landlock, seccomp and a subreaper. It needs no privilege, and moves HOME and TMPDIR.
std::unique_ptr<Backend> make_landlock_backend(unsigned abi = landlock_abi());

/// Runs each command in a fresh container of the policy's `image`.
std::unique_ptr<Backend> make_container_backend();

/// Supervises the command but confines nothing.
std::unique_ptr<Backend> make_unconfined_backend();

}  // namespace verigate::sandbox
