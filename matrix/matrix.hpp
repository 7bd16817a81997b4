#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "matrix/error.hpp"

namespace verigate::matrix {

inline constexpr std::size_t kMaxChecks = 16;
inline constexpr std::size_t kMaxSteps = 8;
inline constexpr std::size_t kMaxServices = 8;
inline constexpr std::size_t kMaxSigners = 1000;
inline constexpr std::size_t kMaxRetries = 5;
inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;
inline constexpr std::chrono::milliseconds kDefaultTimeout = std::chrono::minutes(30);

struct ByteSize {
  std::uint64_t bytes = 0;
  auto operator<=>(const ByteSize&) const = default;
};

inline constexpr ByteSize kDefaultOutputLimit{std::uint64_t{1} << 20U};

enum class Profile : std::uint8_t { kCi, kFiltered, kDevelopment };
enum class WorkspaceMode : std::uint8_t { kInPlace, kIsolated, kReadOnly };

enum class Backend : std::uint8_t { kAuto, kNamespaces, kLandlock, kNone };

struct ShellLine {
  std::string text;
  bool operator==(const ShellLine&) const = default;
};
using Argv = std::vector<std::string>;
using Command = std::variant<ShellLine, Argv>;

struct Limits {
  ByteSize output = kDefaultOutputLimit;
  std::optional<ByteSize> memory;
  std::optional<std::uint64_t> processes;
  std::optional<std::uint64_t> open_files;
  std::optional<std::chrono::milliseconds> cpu;
};

/// Absolute, below `~/`, or relative to the matrix's folder.
struct PathSetting {
  std::string text;
  Location where;
};

struct Paths {
  std::vector<PathSetting> readable;
  std::vector<PathSetting> writable;
  std::vector<PathSetting> deny_write;
  std::vector<PathSetting> deny_read;
};

/// Each is the most that the Profile of the same number permits.
enum class NetworkMode : std::uint8_t { kBlocked, kFiltered, kAllowed };

/// A server outside the sandbox: a host and a port, or a unix socket.
struct Server {
  std::string host;  ///< In lower case, with no brackets. Empty for the loopback and for a socket.
  std::uint16_t port = 0;
  std::string socket;  ///< An absolute path.

  bool operator==(const Server&) const = default;
};

struct Network {
  std::optional<NetworkMode> mode;  ///< If empty, the profile's.
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  std::vector<std::string> private_ranges;
  std::optional<std::string> proxy;  ///< A URL, or "env".
  Location where;
  std::vector<Server> connect;
};

/// From the mildest to the worst.
enum class Decision : std::uint8_t { kAllow, kSandboxed, kEscalated, kForbidden };

struct UserRule {
  std::string pattern;
  Decision decision = Decision::kSandboxed;
};

struct RuleSet {
  std::vector<UserRule> own;
  std::map<std::string, Decision> overrides;  ///< By the name of a built-in rule.
  bool shell = true;
  std::vector<Argv> runners;
};

/// A long-running command that starts before a check, in that check's sandbox.
struct Service {
  std::string name;
  Command command;
  std::string cwd = ".";
  Location cwd_location;
  std::map<std::string, std::string> env;  ///< Beyond the check's.
  /// At most one of these two.
  std::optional<std::uint16_t> ready_port;
  std::optional<Command> ready_command;
  std::chrono::milliseconds ready_timeout = std::chrono::minutes(1);
  bool non_root = false;
};

/// One check, with the matrix's defaults already applied.
struct Check {
  std::string name;
  Command command;
  std::string cwd = ".";
  Location cwd_location;
  std::chrono::milliseconds timeout = kDefaultTimeout;
  std::map<std::string, std::string> env;
  std::set<std::string> pass_env;  ///< Names, in which `*` stands for any text.
  Limits limits;
  Paths paths;
  std::vector<std::string> junit;  ///< Patterns, from the matrix's folder.
  std::vector<std::string> needs;  ///< Earlier checks.
  Network network;
  std::set<std::string> approve;  ///< Rules, or "*" for all.
  bool allow_zero_tests = false;
  bool allow_user_namespaces = false;
  bool read_only = false;

  bool is_step = false;  ///< Of `setup`.
  /// In gitignore syntax, from the matrix's folder. A check that has none reads every file.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;  ///< Likewise, of a step.

  std::vector<Service> services;  ///< In the order in which they start.
  bool non_root = false;
  std::string image;  ///< Empty if it runs on the host.

  std::size_t retries = 0;
  bool allow_failure = false;
  std::int64_t min_tests = 0;
  std::optional<Command> fix;
};

struct Signer {
  std::string name;
  std::string key;  ///< An Ed25519 public key: the base64 line of its PEM.

  bool operator==(const Signer&) const = default;
};

struct Matrix {
  Profile profile = Profile::kCi;
  WorkspaceMode workspace = WorkspaceMode::kInPlace;
  Backend sandbox = Backend::kAuto;  ///< Never kNone.
  bool allow_dirty = false;
  std::vector<std::string> ignore;
  std::vector<std::string> redact;
  std::vector<std::string> outputs;
  RuleSet rules;
  Check defaults;  ///< The top level's settings, with no name or command.
  std::vector<Check> checks;
  bool clean = false;
  std::vector<std::string> dependencies;  ///< In gitignore syntax.
  std::vector<Check> setup;               ///< Each has its network's `mode`.
  std::vector<Service> services;
  std::vector<Signer> signers;  ///< No part of the canonical form.
};

/// Whether a check has `inputs`. Such a matrix is `clean`.
inline bool has_inputs(const Matrix& matrix) {
  return std::ranges::any_of(matrix.checks,
                             [](const Check& check) { return !check.inputs.empty(); });
}

inline NetworkMode network_of(const Check& check, const Matrix& matrix) {
  const Network& network = check.network;
  if (network.mode || network.connect.empty())
    return network.mode.value_or(static_cast<NetworkMode>(matrix.profile));
  return network.allow.empty() ? NetworkMode::kBlocked : NetworkMode::kFiltered;
}

}  // namespace verigate::matrix
