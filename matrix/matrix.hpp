#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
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

struct ShellLine {
  std::string text;
  bool operator==(const ShellLine&) const = default;
};
using Argv = std::vector<std::string>;
using Command = std::variant<ShellLine, Argv>;

struct Limits {
  ByteSize output = kDefaultOutputLimit;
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
  bool read_only = false;
};

struct Matrix {
  Profile profile = Profile::kCi;
  WorkspaceMode workspace = WorkspaceMode::kInPlace;
  bool allow_dirty = false;
  std::vector<std::string> ignore;
  std::vector<std::string> redact;
  std::vector<std::string> outputs;
  std::vector<Check> checks;
};

}  // namespace verigate::matrix
