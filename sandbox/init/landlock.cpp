// Landlock. Below mounts it is a second layer, which also stops what a read-only mount allows:
// writing to a FIFO.

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

// Newer than the kernel headers we build with.
constexpr std::uint64_t kRefer = 1U << 13U;
constexpr std::uint64_t kTruncate = 1U << 14U;
constexpr std::uint64_t kResolveUnix = 1U << 16U;
constexpr std::uint64_t kBindAndConnectTcp = 3;
constexpr std::uint64_t kScopeAbstractSockets = 1U << 0U;
constexpr std::uint64_t kScopeSignals = 1U << 1U;

struct RulesetAttributes {
  std::uint64_t handled_files = 0;
  std::uint64_t handled_network = 0;
  std::uint64_t scoped = 0;
};

constexpr std::uint64_t kReads = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr std::uint64_t kFileWrites = LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr std::uint64_t kAllWrites = kFileWrites | kRefer | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                                     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                                     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                                     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                                     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM;

void grant(const os::Fd& ruleset, const std::string& path, std::uint64_t rights) {
  const os::Fd target = os::open_exact(AT_FDCWD, path);
  struct stat status{};
  // An optional mount that was passed over leaves nothing to grant.
  if (!target || fstat(target.get(), &status) != 0 || S_ISLNK(status.st_mode)) return;
  const landlock_path_beneath_attr rule = {
      .allowed_access =
          S_ISDIR(status.st_mode) ? rights : rights & (kFileWrites | kReads | kResolveUnix),
      .parent_fd = target.get()};
  if (rule.allowed_access == 0) return;
  os::check(syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
            "add a Landlock rule for", path);
}

os::Fd create_ruleset(const RulesetAttributes& attributes) {
  return os::Fd(static_cast<int>(
      os::check(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0),
                "create a Landlock ruleset")));
}

void enforce(const os::Fd& ruleset) {
  os::check(syscall(SYS_landlock_restrict_self, ruleset.get(), 0), "apply Landlock");
}

}  // namespace

void confine_new_sockets(const Walls& walls) {
  // Every layer forbids moves between folders that it does not grant.
  const std::uint64_t rights =
      LANDLOCK_ACCESS_FS_MAKE_SOCK | (walls.landlock_abi >= kAbiWithRename ? kRefer : 0);
  const os::Fd ruleset = create_ruleset({.handled_files = rights});
  for (const std::string& path : walls.landlock_writable) grant(ruleset, path, rights);
  enforce(ruleset);
}

void apply_landlock(const LaunchPlan& plan) {
  const auto since = [&](unsigned abi, std::uint64_t bits) {
    return plan.walls.landlock_abi >= abi ? bits : 0;
  };
  // Folders can always be listed: a right to list one would pass to all below it.
  const std::uint64_t rights = (kAllWrites & ~(kRefer | kTruncate)) |
                               since(kAbiWithRename, kRefer) | since(kAbiWithTruncate, kTruncate) |
                               (plan.foundation.namespaced() ? 0 : kReads);
  // This leaves the sockets that the command makes itself, and those that are granted.
  const std::uint64_t sockets =
      plan.foundation.host_network ? 0 : since(kAbiWithUnixSockets, kResolveUnix);
  const os::Fd ruleset = create_ruleset(
      {.handled_files = rights | sockets,
       // The broker binds and connects for the command.
       .handled_network = plan.walls.brokered ? since(kAbiWithTcp, kBindAndConnectTcp) : 0,
       .scoped = since(kAbiWithScopes, kScopeAbstractSockets | kScopeSignals)});
  for (const std::string& path : plan.walls.landlock_writable) grant(ruleset, path, rights);
  for (const std::string& path : plan.walls.landlock_readable) grant(ruleset, path, kReads);
  for (const std::string& path : plan.walls.sockets) grant(ruleset, path, sockets);
  enforce(ruleset);
}

}  // namespace verigate::sandbox::init
