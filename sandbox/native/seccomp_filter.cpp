#include "sandbox/native/seccomp_filter.hpp"

#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <vector>

#include <seccomp.h>

#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {
namespace {

// The same number on every architecture we build for, and newer than libseccomp 2.5's table.
constexpr int kOpenTreeAttr = 467;

constexpr std::array kForbidden = {
    // Keyrings cross namespaces.
    SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key),
    // Kernel surface that no build needs.
    SCMP_SYS(open_by_handle_at), SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd),
    SCMP_SYS(syslog), SCMP_SYS(init_module), SCMP_SYS(finit_module), SCMP_SYS(delete_module),
    SCMP_SYS(kexec_load), SCMP_SYS(reboot), SCMP_SYS(swapon), SCMP_SYS(swapoff), SCMP_SYS(acct),
    SCMP_SYS(quotactl)};

// Mounts, by the old calls and the new.
constexpr std::array kNesting = {
    SCMP_SYS(mount),    SCMP_SYS(umount2),    SCMP_SYS(pivot_root),    SCMP_SYS(fsopen),
    SCMP_SYS(fsconfig), SCMP_SYS(fsmount),    SCMP_SYS(fspick),        SCMP_SYS(open_tree),
    kOpenTreeAttr,      SCMP_SYS(move_mount), SCMP_SYS(mount_setattr), SCMP_SYS(setns)};

// The filter cannot see what these do. ENOSYS makes libraries fall back to calls that it can.
constexpr std::array kAbsent = {SCMP_SYS(clone3), SCMP_SYS(io_uring_setup),
                                SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register)};

constexpr std::array<scmp_datum_t, 7> kNamespaceFlags = {CLONE_NEWUSER,  CLONE_NEWNS,  CLONE_NEWPID,
                                                         CLONE_NEWNET,   CLONE_NEWIPC, CLONE_NEWUTS,
                                                         CLONE_NEWCGROUP};

void require(int result) {
  errno = -result;
  os::check(result, "build the seccomp filter");
}

void deny(void* filter, int call, unsigned error, const std::vector<scmp_arg_cmp>& when = {}) {
  require(seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(error), call,
                                 static_cast<unsigned>(when.size()), when.data()));
}

void deny_nesting(void* filter) {
  for (const int call : kNesting) deny(filter, call, EPERM);
  for (const scmp_datum_t flag : kNamespaceFlags) {
    deny(filter, SCMP_SYS(clone), EPERM, {{0, SCMP_CMP_MASKED_EQ, flag, flag}});
    deny(filter, SCMP_SYS(unshare), EPERM, {{0, SCMP_CMP_MASKED_EQ, flag, flag}});
  }
}

/// Vsock, for one, is not confined by a network namespace.
void deny_other_sockets(void* filter) {
  for (scmp_datum_t family = 0; family < AF_NETLINK; ++family) {
    if (family == AF_UNIX || family == AF_INET || family == AF_INET6) continue;
    deny(filter, SCMP_SYS(socket), EAFNOSUPPORT, {{0, SCMP_CMP_EQ, family}});
  }
  deny(filter, SCMP_SYS(socket), EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK}});
  deny(filter, SCMP_SYS(socket), EAFNOSUPPORT,
       {{0, SCMP_CMP_EQ, AF_NETLINK}, {2, SCMP_CMP_NE, NETLINK_ROUTE}});
  deny(filter, SCMP_SYS(socketpair), EAFNOSUPPORT, {{0, SCMP_CMP_NE, AF_UNIX}});
}

/// One of a pair of datagram sockets can still send to any address.
void deny_datagram_pairs(void* filter) {
  constexpr scmp_datum_t kTypeBits = 0xF;
  for (const scmp_datum_t type : {SOCK_DGRAM, SOCK_RAW})
    deny(filter, SCMP_SYS(socketpair), EPERM,
         {{0, SCMP_CMP_EQ, AF_UNIX}, {1, SCMP_CMP_MASKED_EQ, kTypeBits, type}});
}

/// The ways to connect or send that the broker would not see.
void deny_ways_round_the_broker(void* filter) {
  const auto deny_options = [&](scmp_datum_t level, unsigned error,
                                std::initializer_list<scmp_datum_t> options) {
    for (const scmp_datum_t option : options)
      deny(filter, SCMP_SYS(setsockopt), error,
           {{1, SCMP_CMP_MASKED_EQ, UINT32_MAX, level},
            {2, SCMP_CMP_MASKED_EQ, UINT32_MAX, option}});
  };
  // With this error, programs connect in the ordinary way.
  for (const auto& [call, flags] :
       {std::pair{SCMP_SYS(sendto), 3U}, std::pair{SCMP_SYS(sendmsg), 2U},
        std::pair{SCMP_SYS(sendmmsg), 3U}})
    deny(filter, call, EOPNOTSUPP, {{flags, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, MSG_FASTOPEN}});
  deny_options(IPPROTO_TCP, EOPNOTSUPP, {TCP_FASTOPEN_CONNECT, TCP_ULP});
  // A source route names another destination, and joining a group is announced on the network.
  deny_options(IPPROTO_IP, EPERM,
               {IP_OPTIONS, IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, MCAST_JOIN_GROUP,
                MCAST_JOIN_SOURCE_GROUP});
  deny_options(IPPROTO_IPV6, EPERM,
               {IPV6_RTHDR, IPV6_2292PKTOPTIONS, IPV6_ADD_MEMBERSHIP, MCAST_JOIN_GROUP,
                MCAST_JOIN_SOURCE_GROUP});
  // The broker could not read the calls of such a process, as of ssh-agent. It is told "done".
  deny(filter, SCMP_SYS(prctl), 0,
       {{0, SCMP_CMP_MASKED_EQ, UINT32_MAX, PR_SET_DUMPABLE}, {1, SCMP_CMP_EQ, 0}});
}

/// Leaves only the ways that need a file opened for writing.
void deny_truncation(void* filter) {
  deny(filter, SCMP_SYS(truncate), EPERM);
  deny(filter, SCMP_SYS(openat2), ENOSYS);
  for (const scmp_datum_t mode : {scmp_datum_t{O_RDONLY}, scmp_datum_t{O_ACCMODE}}) {
    deny(filter, SCMP_SYS(open), EPERM,
         {{1, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, mode | O_TRUNC}});
    deny(filter, SCMP_SYS(openat), EPERM,
         {{2, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, mode | O_TRUNC}});
  }
}

void close_landlock_gaps(void* filter, unsigned abi, const FilterOptions& options) {
  // IP sockets are left to the helper's own filter.
  if (options.brokered) deny_ways_round_the_broker(filter);
  if (!options.host_network && abi < init::kAbiWithUnixSockets) {
    deny_datagram_pairs(filter);
    if (!options.brokered) deny(filter, SCMP_SYS(socket), EPERM, {{0, SCMP_CMP_EQ, AF_UNIX}});
  }
  if (abi < init::kAbiWithTruncate) deny_truncation(filter);
  // The other calls that signal are filtered by their target, which this one hides.
  if (abi < init::kAbiWithScopes) deny(filter, SCMP_SYS(pidfd_send_signal), ENOSYS);
  // Lowering a supervisor's limits would end it.
  deny(filter, SCMP_SYS(prlimit64), EPERM, {{0, SCMP_CMP_NE, 0}, {2, SCMP_CMP_NE, 0}});
}

}  // namespace

std::string build_seccomp_program(const FilterOptions& options) {
  const std::unique_ptr<void, void (*)(void*)> owner(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  void* const filter = owner.get();
  require(filter == nullptr ? -ENOMEM : 0);
  // Covers i386, whose calls have other numbers, and x32, which shares x86-64's tag.
  require(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
  // As a tree it is quicker to install and to run. libseccomp has that from 2.5 on.
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
  for (const int call : kForbidden) deny(filter, call, EPERM);
  for (const int call : kAbsent) deny(filter, call, ENOSYS);
  if (!options.user_namespaces) deny_nesting(filter);
  // The kernel ignores the upper half of an ioctl request.
  for (const scmp_datum_t request : {scmp_datum_t{TIOCSTI}, scmp_datum_t{TIOCLINUX}}) {
    deny(filter, SCMP_SYS(ioctl), EPERM, {{1, SCMP_CMP_MASKED_EQ, UINT32_MAX, request}});
  }
  deny_other_sockets(filter);
  if (options.landlock_abi) close_landlock_gaps(filter, *options.landlock_abi, options);

  const os::Fd file(os::check(memfd_create("seccomp", MFD_CLOEXEC), "create a memory file"));
  require(seccomp_export_bpf(filter, file.get()));
  os::check(lseek(file.get(), 0, SEEK_SET), "read the seccomp filter");
  return os::read_all(file.get());
}

const std::string& usual_seccomp_program() {
  static const std::string kProgram = build_seccomp_program({});
  return kProgram;
}

}  // namespace verigate::sandbox
