// The limits that no cgroup holds: resource limits where the kernel's fit, else measurement.

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "sandbox/init/cgroups.hpp"
#include "sandbox/init/layers.hpp"
#include "sandbox/init/steps.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {
namespace {

constexpr std::uint64_t kKibibyte = 1024;

/// Before Linux 5.14, the limit counted all of the user's processes on the host.
bool counts_processes_by_namespace() {
  utsname system{};
  return uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0;
}

/// Zero if the kernel does not tell.
std::uint64_t threads_on_the_host() {
  const std::string load = os::read_setting("/proc/loadavg");  // "... running/all ..."
  return std::strtoull(load.substr(load.find('/') + 1).c_str(), nullptr, 10);
}

/// More than the user's other processes will need.
std::uint64_t room_for_the_host() {
  constexpr std::uint64_t kGrowth = 2048;
  return kGrowth + threads_on_the_host();
}

/// Without a PID namespace, a look reads every process of the host, which slows a busy check.
bool needs_a_look(const LimitPlan& limits) {
  if (limits.memory_bytes != 0 || limits.cpu_milliseconds != 0 || limits.layer_bytes != 0)
    return true;
  const std::uint64_t threads = threads_on_the_host();
  return limits.processes != 0 && (threads == 0 || threads > limits.processes);
}

std::uint64_t resident_bytes(const Process& process) {
  return process.resident_pages * static_cast<std::uint64_t>(getpagesize());
}

std::uint64_t bytes_used_in(const std::string& folder) {
  struct statvfs scratch{};
  if (statvfs(folder.c_str(), &scratch) != 0) return 0;
  return (scratch.f_blocks - scratch.f_bfree) * scratch.f_frsize;
}

std::uint64_t scratch_bytes(const LaunchPlan& plan) {
  // All private folders, and the throwaway layers in memory, share the tmpfs that also serves /dev.
  std::uint64_t total = plan.foundation.namespaced() ? bytes_used_in("/dev") : 0;
  for (const std::string& folder : plan.walls.scratch_folders) total += bytes_used_in(folder);
  return total;
}

bool exceeds_memory(const std::vector<Process>& processes, std::uint64_t on_disk,
                    const LaunchPlan& plan) {
  const std::uint64_t scratch = scratch_bytes(plan);
  std::uint64_t rough = scratch + on_disk;
  for (const Process& process : processes) rough += resident_bytes(process);
  if (rough <= plan.foundation.limits.memory_bytes) return false;
  // That sum counts a shared page once for each sharer. The exact one is dearer.
  std::uint64_t total = on_disk;
  std::uint64_t mapped_scratch = 0;
  for (const Process& process : processes) {
    const std::string folder = "/proc/" + std::to_string(process.pid);
    const std::string shares = os::read_setting(folder + "/smaps_rollup");
    auto share = os::number_after(shares, "Pss:");
    if (!share) share = os::number_after(os::read_setting(folder + "/status"), "VmRSS:");
    total += share.value_or(0) * kKibibyte;
    mapped_scratch += os::number_after(shares, "Pss_Shmem:").value_or(0) * kKibibyte;
  }
  return total + scratch - std::min(scratch, mapped_scratch) > plan.foundation.limits.memory_bytes;
}

std::uint64_t milliseconds_of(const timeval& time) {
  return static_cast<std::uint64_t>((time.tv_sec * 1000) + (time.tv_usec / 1000));
}

std::optional<Limit> find_exceeded_limit(const LaunchPlan& plan) {
  const LimitPlan& limits = plan.foundation.limits;
  if (!needs_a_look(limits)) return std::nullopt;
  // Asked first, so that no process is counted both as reaped and as alive.
  rusage reaped{};
  if (getrusage(RUSAGE_CHILDREN, &reaped) != 0 && limits.cpu_milliseconds != 0)
    os::throw_errno("measure processor time");
  const std::vector<Process> processes = descendants();
  std::uint64_t threads = 0;
  std::uint64_t ticks = 0;
  for (const Process& process : processes) {
    threads += process.threads;
    ticks += process.cpu_ticks;
  }
  const std::uint64_t cpu = milliseconds_of(reaped.ru_utime) + milliseconds_of(reaped.ru_stime) +
                            (ticks * 1000 / static_cast<std::uint64_t>(sysconf(_SC_CLK_TCK)));
  // The peak of a reaped process shows a spike between two looks.
  const std::uint64_t peak = static_cast<std::uint64_t>(reaped.ru_maxrss) * kKibibyte;
  if (limits.processes != 0 && threads > limits.processes) return Limit::kProcesses;
  if (limits.cpu_milliseconds != 0 && cpu > limits.cpu_milliseconds) return Limit::kCpu;
  const std::uint64_t on_disk = limits.layer_bytes == 0 ? 0 : bytes_in_disk_layers();
  if (on_disk > limits.layer_bytes) return Limit::kMemory;
  if (limits.memory_bytes != 0 &&
      (peak > limits.memory_bytes || exceeds_memory(processes, on_disk, plan)))
    return Limit::kMemory;
  return std::nullopt;
}

}  // namespace

void set_resource_limits(const LaunchPlan& plan) {
  // Nothing outside a container would be left to tell why init was killed.
  if (plan.foundation.method == Method::kContainer)
    os::write_setting("/proc/self/oom_score_adj", "1000");
  if (plan.foundation.limits.open_files != 0) {
    const rlimit files = {plan.foundation.limits.open_files, plan.foundation.limits.open_files};
    os::check(setrlimit(RLIMIT_NOFILE, &files), "set the limit on open files");
  }
  if (plan.foundation.limits.processes == 0) return;
  // Room for init, and for the one process too many that the watchdog then sees. Root is exempt,
  // and a lower limit that is already set stays.
  const rlim_t most =
      plan.foundation.limits.processes + (plan.task.services.empty() ? 2 : 3) +
      (plan.foundation.namespaced() && counts_processes_by_namespace() ? 0 : room_for_the_host());
  const rlimit processes = {most, most};
  setrlimit(RLIMIT_NPROC, &processes);
}

Watchdog::Watchdog(const LaunchPlan& plan) : plan_(plan) {
  if (plan.foundation.method != Method::kContainer || !plan.foundation.limits.try_cgroups) return;
  cgroups_ = {"/sys/fs/cgroup/", "/sys/fs/cgroup/memory/", "/sys/fs/cgroup/pids/"};
  if (exceeded_in(cgroups_)) cgroups_.clear();  // They are not the container's own.
}

bool Watchdog::finds_excess(bool last_look) {
  const auto start = std::chrono::steady_clock::now();
  if (start < due_ && !last_look) return false;
  auto exceeded = exceeded_in(cgroups_);
  if (!exceeded) exceeded = find_exceeded_limit(plan_);
  if (exceeded) report(*exceeded);
  // Among many processes a look is dear, so looks get rarer: up to a second apart.
  const std::chrono::nanoseconds cost = std::chrono::steady_clock::now() - start;
  due_ =
      start + std::clamp<std::chrono::nanoseconds>(10 * cost, kInterval, std::chrono::seconds(1));
  return exceeded.has_value();
}

}  // namespace verigate::sandbox::init
