#pragma once

#include <sys/types.h>

#include <optional>

#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"

// The helper is a single-threaded program of three processes: the launcher stays on the host, its
// child init is the sandbox's PID 1, and init's child becomes the command. Steps throw on failure.
namespace verigate::sandbox::init {

// init.cpp
void report(const Report& message);
/// `lifeline` gives one byte once the ids are mapped, and closes when the launcher dies.
[[noreturn]] void run_init(const LaunchPlan& plan, const os::Fd& lifeline);

// inheritance.cpp
void reset_signals();
void close_descriptors_from(int first);
void detach_standard_input();
void forbid_core_dumps();

// processes.cpp
/// Blocks the signals that would end a supervisor early. The result is readable after SIGCHLD.
os::Fd watch_children();
struct Reaped {
  std::optional<int> status;  ///< Of the child asked about, if it was among them.
  bool none_left = false;
};
Reaped reap_children(const os::Fd& watch, pid_t child);
void signal_descendants(int signal);
void kill_descendants();

// mounts.cpp
void build_filesystem(const std::vector<MountStep>& steps);

// mount_flags.cpp
enum class Scope : std::uint8_t { kMountAlone, kWithSubmounts };
/// `flags` are MS_RDONLY, MS_NOSUID and MS_NODEV; `path` names the mount that `mount` is open on.
void restrict_mount(const os::Fd& mount, const std::string& path, unsigned long flags, Scope scope);
void try_make_writable(const os::Fd& mount);

// network.cpp
void raise_loopback();
void name_host();

// privileges.cpp
void drop_privileges(bool override_permissions);
void install_seccomp(const std::string& program);

// landlock.cpp
void apply_landlock(const LaunchPlan& plan);

}  // namespace verigate::sandbox::init
