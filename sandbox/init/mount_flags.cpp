// Changes the flags of mounts that exist. A bind mount ignores the flags it is made with.

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/mount_table.hpp"

namespace verigate::sandbox::init {
namespace {

// struct mount_attr, which older C libraries lack. For our flags its bits equal the MS_ ones.
struct MountAttributes {
  std::uint64_t set = 0;
  std::uint64_t clear = 0;
  std::uint64_t propagation = 0;
  std::uint64_t user_namespace = 0;
};

/// A remount must repeat the flags that the kernel locked when it made our namespace.
int remount(const os::Fd& mount_root, unsigned long set, unsigned long clear) {
  constexpr std::array<std::array<unsigned long, 2>, 4> kLocked = {{{ST_RDONLY, MS_RDONLY},
                                                                    {ST_NOSUID, MS_NOSUID},
                                                                    {ST_NODEV, MS_NODEV},
                                                                    {ST_NOEXEC, MS_NOEXEC}}};
  struct statvfs status{};
  if (fstatvfs(mount_root.get(), &status) != 0) return -1;
  for (const auto& [reported, flag] : kLocked) set |= (status.f_flag & reported) != 0 ? flag : 0;
  // Naming no atime flag keeps the present ones.
  return mount(nullptr, mount_root.proc_path().c_str(), nullptr,
               MS_REMOUNT | MS_BIND | (set & ~clear), nullptr);
}

void remount_below(const std::string& path, unsigned long flags) {
  for (const os::MountEntry& entry : os::mount_table()) {
    if (!entry.point.starts_with(path.ends_with('/') ? path : path + "/")) continue;
    // What we cannot reach, or another mount covers, the command cannot reach either.
    const os::Fd submount = os::open_exact(AT_FDCWD, entry.point);
    if (submount && remount(submount, flags, 0) == 0) continue;
    if (errno == EACCES || errno == ENOENT || errno == EINVAL) continue;
    os::throw_errno("restrict the mount at " + entry.point);
  }
}

}  // namespace

void restrict_mount(const os::Fd& mount, const std::string& path, unsigned long flags,
                    Scope scope) {
  constexpr int kRecursive = 0x8000;
  const MountAttributes attributes = {.set = flags};
  const int options = AT_EMPTY_PATH | (scope == Scope::kWithSubmounts ? kRecursive : 0);
  if (syscall(SYS_mount_setattr, mount.get(), "", options, &attributes, sizeof attributes) == 0) {
    return;
  }
  // Linux before 5.12, or a container that filters the call.
  os::check(remount(mount, flags, 0), "restrict the mount at", path);
  if (scope == Scope::kWithSubmounts) remount_below(path, flags);
}

bool make_writable(const os::Fd& mount) { return remount(mount, 0, MS_RDONLY) == 0; }

}  // namespace verigate::sandbox::init
