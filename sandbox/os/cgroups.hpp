#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace verigate::sandbox::os {

/// Where a CgroupClaim puts its process. Commands' cgroups go beside it.
inline constexpr const char* kCallerLeaf = "/verigate-caller";

struct Cgroup {
  std::string folder;
  bool unified = false;  ///< Version 2.
};

/// This process's cgroup in the hierarchy that has `controller`, if that is mounted.
std::optional<Cgroup> own_cgroup(const std::string& controller);

/// A small kernel file; empty if it cannot be read.
std::string read_setting(const std::string& path);
bool write_setting(const std::string& path, std::string_view value);

/// The number after `key` at the start of a line, if there is one.
std::optional<std::uint64_t> number_after(const std::string& text, const std::string& key);

}  // namespace verigate::sandbox::os
