#include "sandbox/init/stand_in.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <tuple>
#include <utility>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::init {
namespace {

constexpr std::uint64_t kToSwitch = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL;

/// A map of all the ids in `own_map`, in which root and the stand-in have changed places.
std::string swapped(const std::string& own_map) {
  std::string text;
  const auto add = [&](std::uint64_t inside, std::uint64_t first, std::uint64_t end) {
    if (first >= end) return;
    for (const std::uint64_t number : {inside, first, end - first})
      text.append(" ").append(std::to_string(number));
    text += '\n';
  };
  constexpr std::uint64_t kId = kStandInId;
  for (const std::string& line : os::split(own_map, '\n')) {
    const std::vector<std::string> fields = os::split(line, ' ');
    const std::uint64_t first = std::stoull(fields.at(0));
    const std::uint64_t end = first + std::stoull(fields.at(2));
    const std::uint64_t low = std::max<std::uint64_t>(first, 1);
    const std::uint64_t high = std::max(first, kId + 1);
    add(kId, first, 1);
    add(low, low, std::min(end, kId));
    add(0, std::max(first, kId), std::min(end, kId + 1));
    add(high, high, end);
  }
  return text;
}

/// Whoever enters it has every capability over the ids that it maps, so it maps no more than
/// needed.
os::Fd make_namespace(bool with_others) {
  os::Pipe lifeline = os::make_pipe();
  const auto child =
      static_cast<pid_t>(os::check(syscall(SYS_clone, SIGCHLD | CLONE_NEWUSER, 0, 0, 0, 0),
                                   "create a namespace for 'non-root'"));
  if (child == 0) {
    lifeline.write = {};
    os::read_all(lifeline.read.get(), 1);
    _exit(0);
  }
  const std::string folder = "/proc/" + std::to_string(child);
  os::write_setting(folder + "/setgroups", "deny");
  for (const auto& [name, own] :
       {std::pair("/uid_map", geteuid()), std::pair("/gid_map", getegid())}) {
    const std::string ids = with_others ? os::read_setting(std::string("/proc/self").append(name))
                                        : std::to_string(own).append(" 0 1");
    if (!os::write_setting(folder + name, swapped(ids)))
      os::throw_errno("map the ids for 'non-root'");
  }
  os::Fd made = os::open_file(folder + "/ns/user", O_RDONLY);
  lifeline.write = {};
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return made;
}

/// Without this bit, access() answers as if an ordinary user had no capabilities, and git then
/// finds no repository in root's private folder.
void keep_file_privileges(std::uint64_t kept) {
  if (kept != 0) prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP);
  pass_on_privileges(kept);
}

void switch_user() {
  // A namespace may forbid changing the groups, which then grant nothing that we do not keep.
  syscall(SYS_setgroups, 0, nullptr);
  if (prctl(PR_SET_KEEPCAPS, 1) != 0 ||
      syscall(SYS_setresgid, kStandInId, kStandInId, kStandInId) != 0 ||
      syscall(SYS_setresuid, kStandInId, kStandInId, kStandInId) != 0)
    os::throw_errno("become an ordinary user for 'non-root'");
}

/// Gives what the stand-in has created since then to the owner of the folder that holds it.
void give_away(int parent, const std::string& name, uid_t user, gid_t group,
               const timespec& since) {
  struct statx file{};
  if (statx(parent, name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &file) != 0)
    return;
  const bool is_new = (file.stx_mask & STATX_BTIME) != 0 &&
                      std::tuple(file.stx_btime.tv_sec, long{file.stx_btime.tv_nsec}) >=
                          std::tuple(since.tv_sec, since.tv_nsec);
  if (file.stx_uid != kStandInId || user == kStandInId || !is_new ||
      fchownat(parent, name.c_str(), user, group, AT_SYMLINK_NOFOLLOW) != 0) {
    user = file.stx_uid;
    group = file.stx_gid;
  }
  if (!S_ISDIR(file.stx_mode)) return;
  try {
    const os::Fd folder = os::open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    for (const os::FolderEntry& entry : os::list_folder(folder.get()))
      give_away(folder.get(), entry.name, user, group, since);
  } catch (const std::system_error&) {
    return;  // Its files keep their owner.
  }
}

bool acts_as_stand_in() { return std::cmp_equal(setfsuid(static_cast<uid_t>(-1)), kStandInId); }

void act_as(bool stand_in) {
  if (acts_as_stand_in() == stand_in) return;
  setfsgid(stand_in ? kStandInId : getegid());
  setfsuid(stand_in ? kStandInId : geteuid());
  // The change takes away the capabilities for files, and /proc wants all that the process has.
  raise_privileges();
}

}  // namespace

StandInUser::StandInUser(const LaunchPlan& plan) : plan_(plan) {
  if (plan.walls.stand_in == StandIn::kMapped)
    namespace_ = make_namespace((plan.foundation.capabilities & kAsOwner) != 0);
  clock_gettime(CLOCK_REALTIME_COARSE, &since_);  // The clock of file times.
}

std::uint64_t StandInUser::needs() const {
  return plan_.walls.stand_in == StandIn::kSwitched ? kToSwitch | 1U << CAP_SETPCAP : 0;
}

void StandInUser::prepare_for(const Program& program) const {
  const Foundation& foundation = plan_.foundation;
  if (plan_.walls.stand_in == StandIn::kNone) return;
  if (!program.non_root) {
    if (foundation.method != Method::kNone) drop_privileges(foundation.capabilities);
  } else if (namespace_) {
    os::check(setns(namespace_.get(), CLONE_NEWUSER), "enter the namespace for 'non-root'");
    bound_privileges(foundation.capabilities);
    keep_file_privileges(foundation.capabilities & kAsOwner);
  } else {
    // Init could otherwise start a process that it cannot end.
    if (!has_privileges(kToSwitch)) {
      errno = EPERM;
      os::throw_errno("'non-root' needs user namespaces, or CAP_SETUID, CAP_SETGID and CAP_KILL");
    }
    switch_user();
    raise_privileges();
    keep_file_privileges(kAsOwner);
  }
}

void StandInUser::hand_back() const {
  for (const std::string& path : plan_.walls.handed_back)
    give_away(AT_FDCWD, path, kStandInId, kStandInId, since_);
}

AsUserOf::AsUserOf(pid_t process) {
  struct stat status{};
  if (!has_privileges(kToSwitch) ||
      stat(("/proc/" + std::to_string(process)).c_str(), &status) != 0)
    return;
  was_stand_in_ = acts_as_stand_in();
  act_as(status.st_uid == kStandInId);
}

AsUserOf::~AsUserOf() {
  if (!was_stand_in_) return;
  const int cause = errno;
  act_as(*was_stand_in_);
  errno = cause;
}

}  // namespace verigate::sandbox::init
