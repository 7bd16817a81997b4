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
inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;
inline constexpr std::chrono::milliseconds kDefaultTimeout = std::chrono::minutes(30);

struct ByteSize {
  std::uint64_t bytes = 0;
  auto operator<=>(const ByteSize&) const = default;
};

inline constexpr ByteSize kDefaultOutputLimit{std::uint64_t{1} << 20U};

enum class Profile : std::uint8_t { kCi, kDevelopment };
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
  bool allow_zero_tests = false;
  bool allow_user_namespaces = false;
  bool read_only = false;
};

struct Matrix {
  Profile profile = Profile::kCi;
  WorkspaceMode workspace = WorkspaceMode::kInPlace;
  Backend sandbox = Backend::kAuto;  ///< Never kNone.
  bool allow_dirty = false;
  std::vector<std::string> ignore;
  std::vector<std::string> redact;
  std::vector<std::string> outputs;
  Check defaults;  ///< The top level's settings, with no name or command.
  std::vector<Check> checks;
};

}  // namespace verigate::matrix
