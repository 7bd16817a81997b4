// Carries out the mount plan. The work happens in a tmpfs that holds the host at /old, the future
// root at /new, and all scratch space. Every mount goes through descriptors opened without
// following symlinks, so a swapped path cannot redirect it.

#include <dirent.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>
#include <stdexcept>

#include "sandbox/cache_names.hpp"
#include "sandbox/init/layers.hpp"
#include "sandbox/init/steps.hpp"

namespace verigate::sandbox::init {
namespace {

using Kind = MountStep::Kind;

constexpr const char* kOld = "/old";
constexpr const char* kNew = "/new";
constexpr const char* kDescriptors = "/proc/self/fd";

constexpr unsigned long kInert = MS_NOSUID | MS_NODEV;
constexpr mode_t kFolderMode = 0755;
constexpr mode_t kFileMode = 0644;

struct stat status_of(const os::Fd& file) {
  struct stat status{};
  os::check(fstat(file.get(), &status), "inspect a mount");
  return status;
}

bool is_folder(const os::Fd& file) { return S_ISDIR(status_of(file).st_mode); }

/// A path that leads to exactly this file, while the working folder is /proc/self/fd.
std::string name_of(const os::Fd& file) { return std::to_string(file.get()); }

/// Empty only if the path is `optional` and absent.
os::Fd find(const std::string& tree, const std::string& path, bool optional = false) {
  os::Fd file = os::open_exact(AT_FDCWD, tree + path);
  if (!file && !(optional && (errno == ENOENT || errno == EACCES))) os::throw_errno("find " + path);
  return file;
}

/// Creates what is missing, which can only be in scratch space or a view.
os::Fd mount_point(const std::string& path, bool folder) {
  if (os::Fd existing = os::open_exact(AT_FDCWD, kNew + path)) return existing;
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) os::throw_errno("find the new root");
  const os::Fd parent = mount_point(path.substr(0, slash), true);
  const std::string name = path.substr(slash + 1);
  const int made = folder ? mkdirat(parent.get(), name.c_str(), kFolderMode)
                          : mknodat(parent.get(), name.c_str(), S_IFREG, 0);
  const int cause = errno;
  os::Fd point = os::open_exact(parent.get(), name);
  if (made != 0 && cause != EEXIST) errno = cause;
  if (!point) os::throw_errno("create a mount point for " + path);
  return point;
}

/// Nothing else can reach the scratch space, and the umask is zero.
std::string scratch_name() {
  static int count = 0;
  return "/scratch-" + std::to_string(++count);
}

os::Fd scratch_folder(mode_t mode) {
  const std::string path = scratch_name();
  os::check(mkdir(path.c_str(), mode), "create scratch space");
  // mkdir passes over these two bits.
  if ((mode & (S_ISUID | S_ISGID)) != 0)
    os::check(chmod(path.c_str(), mode), "create scratch space");
  return find("", path);
}

os::Fd scratch_file(const std::string& content, mode_t mode) {
  os::Fd file = os::open_file(scratch_name(), O_WRONLY | O_CREAT | O_EXCL, mode);
  os::write_all(file.get(), content);
  return file;
}

/// Returns the new mount, having checked that it shows `source`. `point` is the target, if it is
/// open already.
os::Fd bind_to(const os::Fd& source, const std::string& target, os::Fd point = {}) {
  const struct stat wanted = status_of(source);
  if (!point) point = mount_point(target, S_ISDIR(wanted.st_mode));
  os::check(
      mount(name_of(source).c_str(), name_of(point).c_str(), nullptr, MS_BIND | MS_REC, nullptr),
      "mount", target);
  os::Fd mounted = find(kNew, target);
  const struct stat shown = status_of(mounted);
  if (wanted.st_dev != shown.st_dev || wanted.st_ino != shown.st_ino) {
    throw std::runtime_error(target + " was replaced while it was being mounted");
  }
  return mounted;
}

void bind_to(const os::Fd& source, const std::string& target, unsigned long flags) {
  restrict_mount(bind_to(source, target), kNew + target, flags, Scope::kWithSubmounts);
}

int mount_new(const char* type, const std::string& target, unsigned long flags,
              const std::string& options) {
  return mount(type, mount_point(target, true).proc_path().c_str(), type, flags, options.c_str());
}

void show(const MountStep& step) {
  const bool rebind = step.kind == Kind::kRebind;
  const os::Fd source =
      find(rebind ? kNew : kOld, rebind ? step.target : step.source, step.optional);
  if (!source) return;
  if (step.writable && S_ISLNK(status_of(source).st_mode)) {
    if (step.optional) return;
    throw std::runtime_error(step.target + " is a symlink, and cannot be made writable");
  }
  bind_to(source, step.target, step.writable ? kInert : kInert | MS_RDONLY);
  if (rebind && step.writable) make_writable(find(kNew, step.target));
}

int mount_overlay(const os::Fd& lower, const os::Fd& upper, const os::Fd& work,
                  const std::string& target) {
  // Descriptor paths need no escaping. `volatile` spares a sync of the whole disk at unmount.
  return mount_new("overlay", target, kInert,
                   "userxattr,volatile,lowerdir=" + lower.proc_path() +
                       ",upperdir=" + upper.proc_path() + ",workdir=" + work.proc_path());
}

bool mount_throwaway(const MountStep& step, const os::Fd& lower) {
  const auto mount_with = [&](const Layer& layer) {
    copy_ahead(lower, layer.upper, step.copies);
    return mount_overlay(lower, layer.upper, layer.work, step.target) == 0;
  };
  const mode_t mode = status_of(lower).st_mode & ALLPERMS;
  const auto on_disk = step.work.empty() ? std::nullopt : layer_on_disk(kOld + step.work, mode);
  return (on_disk && mount_with(*on_disk)) ||
         mount_with({scratch_folder(mode), scratch_folder(S_IRWXU)});
}

void show_throwaway(const MountStep& step, NewRoot& root) {
  const os::Fd lower = find(kOld, step.source, step.optional);
  if (!lower) return;
  if (is_folder(lower) && mount_throwaway(step, lower)) {
    root.disposable.insert(status_of(find(kNew, step.target)).st_dev);
    return;
  }
  constexpr std::size_t kMaxEntries = 300;
  const os::Fd listing(step.optional ? openat(lower.get(), ".", O_RDONLY | O_CLOEXEC) : -1);
  const auto entries = listing ? os::list_folder(listing.get()) : std::vector<os::FolderEntry>();
  if (!listing || entries.size() > kMaxEntries)
    return bind_to(lower, step.target, kInert | MS_RDONLY);
  // A cache then starts cold instead of failing.
  bind_to(scratch_folder(kFolderMode), step.target);
  for (const os::FolderEntry& entry : entries) {
    if (!is_written_by_tools(entry.name))
      show({.target = step.target + "/" + entry.name,
            .source = step.source + "/" + entry.name,
            .optional = true});
  }
}

void show_overlay(const MountStep& step) {
  // A volatile overlay's work folder cannot be used twice.
  std::string work = kOld + step.work + "/XXXXXX";
  if (mkdtemp(work.data()) == nullptr) os::throw_errno("create a folder in " + step.work);
  os::check(
      mount_overlay(find(kOld, step.target), find(kOld, step.source), find("", work), step.target),
      "mount an overlay on", step.target);
}

void mask(const MountStep& step, NewRoot& root) {
  os::Fd covered = find(kNew, step.target, true);
  if (!covered) return;
  const bool denied = step.kind == Kind::kDenial;
  const os::Fd cover = is_folder(covered) ? scratch_folder(denied ? 0 : kFolderMode)
                                          : scratch_file(step.source, denied ? 0 : kFileMode);
  os::Fd mounted = bind_to(cover, step.target, std::move(covered));
  if (!step.writable) root.to_seal.push_back(std::move(mounted));
}

/// A real file where possible, because tools replace their configuration by renaming.
void place_file(const MountStep& step, NewRoot& root) {
  const std::string folder = step.target.substr(0, step.target.rfind('/'));
  const os::Fd parent = step.writable ? mount_point(folder, true) : find(kNew, folder, true);
  if (parent && root.disposable.contains(status_of(parent).st_dev)) {
    const std::string name = step.target.substr(folder.size() + 1);
    unlinkat(parent.get(), name.c_str(), 0);
    const os::Fd file(openat(parent.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL, kFileMode));
    if (file) return os::write_all(file.get(), step.source);
  }
  mask(step, root);
}

void make_symlink(const MountStep& step) {
  if (os::open_exact(AT_FDCWD, kNew + step.target)) return;
  const std::size_t slash = step.target.rfind('/');
  const os::Fd folder = mount_point(step.target.substr(0, slash), true);
  os::check(symlinkat(step.source.c_str(), folder.get(), step.target.substr(slash + 1).c_str()),
            "create the symlink", step.target);
}

void mount_proc(const MountStep& step) {
  const std::string& target = step.target;
  os::check(mount_new("proc", target, kInert | MS_NOEXEC, ""), "mount a fresh", target);
  // The kernel lets uid 0 write or chmod these host-wide entries without any capability.
  const bool is_root =
      access((kNew + target + "/sys/kernel/core_pattern").c_str(), W_OK) == 0 || geteuid() == 0;
  if (step.optional && !is_root) return;
  const os::Fd proc = os::open_file(kNew + target, O_RDONLY | O_DIRECTORY);
  // A bind takes the flags of its source, so one change serves for all of them.
  restrict_mount(proc, kNew + target, MS_RDONLY, Scope::kMountAlone);
  os::check(fchdir(proc.get()), "enter", target);
  for (const auto& [name, type] : os::list_folder(proc.get())) {
    if (type == DT_LNK || name == "1" || !(is_root || name == "sys")) continue;
    os::check(mount(name.c_str(), name.c_str(), nullptr, MS_BIND, nullptr), "cover /proc's", name);
  }
  os::check(make_writable(proc) ? chdir(kDescriptors) : -1, "reopen", target);
}

void apply(const MountStep& step, NewRoot& root) {
  switch (step.kind) {
    case Kind::kBind:
    case Kind::kRebind: return show(step);
    case Kind::kThrowaway: return show_throwaway(step, root);
    case Kind::kOverlay: return show_overlay(step);
    case Kind::kMask:
    case Kind::kDenial: return mask(step, root);
    case Kind::kFile: return place_file(step, root);
    case Kind::kProc: return mount_proc(step);
    case Kind::kSymlink: return make_symlink(step);
    case Kind::kDevice:
      // Read-only still lets data through, but keeps root from changing the host's device file.
      if (const os::Fd device = find(kOld, step.target, step.optional)) {
        bind_to(device, step.target, MS_NOSUID | MS_RDONLY);
      }
      return;
    case Kind::kScratch: {
      os::Fd point = mount_point(step.target, true);
      const bool shared = (status_of(point).st_mode & S_ISVTX) != 0;
      bind_to(scratch_folder(shared ? S_ISVTX | ACCESSPERMS : kFolderMode), step.target,
              std::move(point));
      return;
    }
    case Kind::kPin:
      // A folder that is a mount point anywhere in the namespace cannot be renamed.
      if (const os::Fd folder = find(kNew, step.target, true)) bind_to(folder, step.target);
      return;
    case Kind::kTerminals:
      os::check(mount_new("devpts", step.target, MS_NOSUID | MS_NOEXEC,
                          "newinstance,ptmxmode=0666,mode=0620"),
                "mount", step.target);
      return;
  }
}

void enter_staging() {
  os::check(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  // Any folder will do as a foothold: the pivot moves the tmpfs off it again.
  os::check(mount("verigate", "/dev", "tmpfs", kInert, "mode=0755,size=50%"), "mount a tmpfs");
  os::check(chdir("/dev"), "enter the tmpfs");
  os::check(mkdir("old", kFolderMode) | mkdir("new", kFolderMode) | symlink("old/proc", "proc"),
            "prepare the tmpfs");
  os::check(syscall(SYS_pivot_root, ".", "old") | chdir(kDescriptors), "pivot_root");
}

void leave_staging() {
  // Pivoting onto itself stacks the staging root on top, from where it can be detached.
  os::check(chdir(kNew), "enter the new root");
  os::check(syscall(SYS_pivot_root, ".", "."), "pivot_root");
  os::check(umount2(".", MNT_DETACH), "detach the host");
  os::check(chdir("/"), "enter the new root");
}

}  // namespace

NewRoot begin_root() {
  const mode_t inherited_mask = umask(0);
  enter_staging();
  return {.inherited_mask = inherited_mask, .disposable = {status_of(find("", "/")).st_dev}};
}

void add_mounts(const std::vector<MountStep>& steps, NewRoot& root) {
  for (const MountStep& step : steps) apply(step, root);
}

void enter_root(NewRoot root) {
  for (const os::Fd& masked : root.to_seal)
    restrict_mount(masked, "a mask", MS_RDONLY, Scope::kMountAlone);
  root.to_seal.clear();
  leave_staging();
  umask(root.inherited_mask);
}

}  // namespace verigate::sandbox::init
