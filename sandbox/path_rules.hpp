#pragma once

#include <filesystem>
#include <map>

#include "sandbox/os/paths.hpp"
#include "sandbox/policy.hpp"

namespace verigate::sandbox {

// Reading and changing a policy's rules.

/// The order of std::filesystem::path for normal paths, without taking them apart.
struct PathOrder {
  using is_transparent = void;
  static std::string_view text(std::string_view path) { return path; }
  static std::string_view text(const std::same_as<std::filesystem::path> auto& path) {
    return path.native();
  }
  static bool less(std::string_view one, std::string_view other);
  bool operator()(const auto& one, const auto& other) const { return less(text(one), text(other)); }
};

/// The one rule that counts for each path. Paths sort parents first.
using Rules = std::map<std::filesystem::path, PathRule, PathOrder>;
Rules rules_of(const Policy& policy);

/// The nearest rule above a path, or null.
const PathRule* enclosing(const Rules& rules, const std::filesystem::path& path);

/// The access that the policy gives to a real path.
Access access_of(const Policy& policy, const std::filesystem::path& path);
Access access_of(const Rules& rules, const std::filesystem::path& path);

/// Whether a command sees the host's content under such a rule.
bool shows_host(Access access);

/// Keeps the symlinks on the way to a path usable.
void keep_links(const os::Resolved& resolved, Policy& policy);

/// Adds a rule for what `path` leads to, and keeps the symlinks on the way usable. Does nothing if
/// there is no such path.
void add_rule(Policy& policy, const std::filesystem::path& path, Access access);

// These take real paths. Called in this order, each outranks the ones before it.

/// Lifts a mask at the path, but none below it.
void allow_reading(Policy& policy, const std::filesystem::path& path);
/// Masks below the path stay.
void allow_writing(Policy& policy, const std::filesystem::path& path);
void deny_writing(Policy& policy, const std::filesystem::path& path);
/// `access` is kHidden or kDenied.
void deny_reading(Policy& policy, const std::filesystem::path& path, Access access);

}  // namespace verigate::sandbox
