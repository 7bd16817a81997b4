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

/// Whether systemd leaves this cgroup to its processes, or does not manage it at all.
bool is_left_to_us(const std::string& folder);

/// The path, with a final slash, for a new cgroup of ours that has `controller`. Empty if no cgroup
/// there would have it.
std::string name_child_cgroup(const std::string& controller);

/// For a folder named as above.
bool limit_memory(const std::string& folder, std::uint64_t bytes);

/// A small kernel file; empty if it cannot be read.
std::string read_setting(const std::string& path);
bool write_setting(const std::string& path, std::string_view value);

/// The number after `key` at the start of a line, if there is one.
std::optional<std::uint64_t> number_after(const std::string& text, const std::string& key);

}  // namespace verigate::sandbox::os
