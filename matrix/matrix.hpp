#pragma once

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

struct Network {
  std::optional<NetworkMode> mode;  ///< If empty, the profile's.
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  std::vector<std::string> private_ranges;
  std::optional<std::string> proxy;  ///< A URL, or "env".
  Location where;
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

/// One check, with the matrix's defaults already applied.
struct Check {
  std::string name;
  Command command;
  std::string cwd = ".";
  Location cwd_location;
  std::chrono::milliseconds timeout = kDefaultTimeout;
  std::map<std::string, std::string> env;
  std::set<std::string> pass_env;
  Limits limits;
  Paths paths;
  std::vector<std::string> junit;  ///< Patterns, from the matrix's folder.
  std::vector<std::string> needs;  ///< Earlier checks.
  Network network;
  std::set<std::string> approve;  ///< Rules, or "*" for all.
  bool allow_zero_tests = false;
  bool allow_user_namespaces = false;
  bool read_only = false;

  bool is_step = false;              ///< Of `setup`. Only such a one has the next two.
  std::vector<std::string> inputs;   ///< In gitignore syntax, from the matrix's folder.
  std::vector<std::string> outputs;  ///< Likewise.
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
};

inline NetworkMode network_of(const Check& check, const Matrix& matrix) {
  return check.network.mode.value_or(static_cast<NetworkMode>(matrix.profile));
}

}  // namespace verigate::matrix
