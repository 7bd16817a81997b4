#include "sandbox/limits.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox {

std::string name_of(Limit limit) {
  constexpr std::array kNames = {"memory", "processes", "cpu"};
  return kNames.at(static_cast<std::size_t>(limit));
}

CgroupClaim::CgroupClaim() {
  const auto own = os::own_cgroup("memory");
  // Unless a unit is delegated, systemd stops all of it once a process in it is killed for memory.
  if (!own || !own->unified || !os::is_left_to_us(own->folder)) return;
  const std::string self = std::to_string(getpid());
  if (os::read_setting(own->folder + "/cgroup.procs") != self + "\n") return;
  const std::string leaf = own->folder + os::kCallerLeaf;
  if (mkdir(leaf.c_str(), S_IRWXU) != 0) return;
  folder_ = own->folder;
  if (!os::write_setting(leaf + "/cgroup.procs", self) ||
      !os::write_setting(folder_ + "/cgroup.subtree_control", "+memory")) {
    undo();
    return;
  }
  os::write_setting(folder_ + "/cgroup.subtree_control", "+pids");
}

CgroupClaim::~CgroupClaim() { undo(); }

void CgroupClaim::undo() {
  if (folder_.empty()) return;
  os::write_setting(folder_ + "/cgroup.subtree_control", "-memory -pids");
  os::write_setting(folder_ + "/cgroup.procs", std::to_string(getpid()));
  rmdir((folder_ + os::kCallerLeaf).c_str());
  folder_.clear();
}

}  // namespace verigate::sandbox
