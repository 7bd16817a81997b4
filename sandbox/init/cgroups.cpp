#include "sandbox/init/cgroups.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::init {

Cgroups::~Cgroups() {
  for (const std::string& folder : folders_) rmdir(folder.c_str());
}

std::string Cgroups::create(const std::string& controller) {
  std::string folder = os::name_child_cgroup(controller);
  if (folder.empty()) return "";
  if (!folders_.contains(folder) && mkdir(folder.c_str(), S_IRWXU) != 0) return "";
  folders_.insert(folder);
  return folder;
}

void Cgroups::take_over(Foundation& foundation) {
  LimitPlan& limits = foundation.limits;
  if (!limits.try_cgroups) return;
  if (const std::string folder = limits.memory_bytes == 0 ? "" : create("memory");
      !folder.empty() && os::limit_memory(folder, limits.memory_bytes)) {
    limits.memory_bytes = 0;
  }
  if (const std::string folder = create("pids");
      !folder.empty() &&
      os::write_setting(folder + "pids.max",
                        std::to_string(limits.processes + foundation.threads_of_init()))) {
    limits.processes = 0;
  }
}

void Cgroups::add(pid_t init) const {
  for (const std::string& folder : folders_) {
    if (!os::write_setting(folder + "cgroup.procs", std::to_string(init)))
      os::throw_errno("join the cgroup " + folder);
  }
}

std::optional<Limit> Cgroups::exceeded() const { return exceeded_in(folders_); }

std::optional<Limit> exceeded_in(const std::set<std::string>& folders) {
  for (const std::string& folder : folders) {
    const auto counted = [&](const char* file, const char* event) {
      return os::number_after(os::read_setting(folder + file), event).value_or(0) > 0;
    };
    if (counted("memory.events", "oom_kill ") || counted("memory.oom_control", "oom_kill "))
      return Limit::kMemory;
    if (counted("pids.events", "max ")) return Limit::kProcesses;
  }
  return std::nullopt;
}

}  // namespace verigate::sandbox::init
