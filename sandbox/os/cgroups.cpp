#include "sandbox/os/cgroups.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <system_error>

#include "sandbox/os/fd.hpp"
#include "sandbox/os/mount_table.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::os {
namespace {

bool lists(std::string_view list, const std::string& name) {
  return std::ranges::count(split(list, ','), name) > 0;
}

std::optional<Cgroup> locate(const std::string& path, const std::string& controller, bool unified) {
  for (const MountEntry& mount : mount_table()) {
    const bool fits = unified ? mount.type == "cgroup2"
                              : mount.type == "cgroup" && lists(mount.options, controller);
    const std::string root = mount.root == "/" ? "" : mount.root;
    if (fits && (path + "/").starts_with(root + "/") && !path.starts_with("/..")) {
      return Cgroup{mount.point + path.substr(root.size()), unified};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Cgroup> own_cgroup(const std::string& controller) {
  std::optional<std::string> unified_path;
  // Each line is "id:controllers:path".
  for (const std::string& line : split(read_setting("/proc/self/cgroup"), '\n')) {
    const std::string rest = line.substr(line.find(':') + 1);
    const std::string path = rest.substr(rest.find(':') + 1);
    if (lists(rest.substr(0, rest.find(':')), controller)) return locate(path, controller, false);
    if (rest.starts_with(':')) unified_path = path;
  }
  return unified_path ? locate(*unified_path, controller, true) : std::nullopt;
}

bool is_left_to_us(const std::string& folder) {
  for (std::string unit = folder; unit.find('/') != std::string::npos;
       unit.resize(unit.rfind('/'))) {
    if (!unit.ends_with(".service") && !unit.ends_with(".scope")) continue;
    char mark = 0;
    return getxattr(unit.c_str(), "user.delegate", &mark, 1) == 1 ||
           getxattr(unit.c_str(), "trusted.delegate", &mark, 1) == 1;
  }
  return true;
}

std::string name_child_cgroup(const std::string& controller) {
  // Process ids repeat from one container to the next.
  static const std::string kName =
      "/verigate-" + std::to_string(getpid()) + "-" +
      std::to_string(std::chrono::steady_clock::now().time_since_epoch().count()) + "/";
  auto own = own_cgroup(controller);
  if (!own) return "";
  if (own->folder.ends_with(kCallerLeaf)) own->folder.resize(own->folder.rfind('/'));
  if (own->unified &&
      read_setting(own->folder + "/cgroup.subtree_control").find(controller) == std::string::npos)
    return "";
  return own->folder + kName;
}

bool limit_memory(const std::string& folder, std::uint64_t bytes) {
  // Otherwise the command would swap instead of meeting its limit.
  if (!write_setting(folder + "memory.swap.max", "0"))
    write_setting(folder + "memory.swappiness", "0");
  return write_setting(folder + "memory.max", std::to_string(bytes)) ||
         write_setting(folder + "memory.limit_in_bytes", std::to_string(bytes));
}

std::string read_setting(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  try {
    return file ? read_all(file.get()) : "";
  } catch (const std::system_error&) {
    return "";  // Its process or cgroup has just gone.
  }
}

bool write_setting(const std::string& path, std::string_view value) {
  const Fd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && write(file.get(), value.data(), value.size()) >= 0;
}

std::optional<std::uint64_t> number_after(const std::string& text, const std::string& key) {
  const std::size_t at = ("\n" + text).find("\n" + key);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(text.c_str() + at + key.size(), nullptr, 10);
}

}  // namespace verigate::sandbox::os
