// An unknown kernel, such as gVisor's, may refuse any one step of setting up a sandbox.

#include <linux/prctl.h>

#include "tests/support/listener.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

// Not among them are the calls without which the gate cannot even read or write its own files.
constexpr std::array kCalls = {"capget",
                               "capset",
                               "chdir",
                               "clone",
                               "clone3",
                               "close_range",
                               "dup2",
                               "fchdir",
                               "fchmodat",
                               "fsetxattr",
                               "fstatfs",
                               "getrusage",
                               "ioctl",
                               "kill",
                               "landlock_add_rule",
                               "landlock_create_ruleset",
                               "landlock_restrict_self",
                               "memfd_create",
                               "mkdir",
                               "mkdirat",
                               "mknodat",
                               "mount",
                               "mount_setattr",
                               "openat2",
                               "pipe2",
                               "pivot_root",
                               "poll",
                               "prlimit64",
                               "readlink",
                               "recvmsg",
                               "rt_sigprocmask",
                               "seccomp",
                               "sendmsg",
                               "sethostname",
                               "setpgid",
                               "setns",
                               "setsid",
                               "shutdown",
                               "signalfd4",
                               "socket",
                               "socketpair",
                               "symlink",
                               "symlinkat",
                               "umask",
                               "umount2",
                               "uname",
                               "userns",
                               "wait4"};
constexpr std::array kProcessControls = {PR_CAPBSET_DROP,  PR_CAPBSET_READ, PR_SET_CHILD_SUBREAPER,
                                         PR_SET_DUMPABLE,  PR_SET_NAME,     PR_SET_NO_NEW_PRIVS,
                                         PR_SET_PDEATHSIG, PR_SET_SECCOMP};

class Refusals : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    ok("mkdir ~/.cache ~/.ssh; touch ~/.ssh/id_rsa");
  }

  /// Each check is one program, since a shell would itself need most of these calls.
  void write_matrix(const Listener& listener) const {
    const std::string home = launch.env.at("HOME");
    matrix("checks:\n  write: [attempt, write, " + home +
           "/.cache/left]\n  read: [attempt, read, " + home +
           "/.ssh/id_rsa]\n  connect: [attempt, tcp, '" + listener.address +
           "']\n  status: [cat, /proc/self/status]\n");
  }

  void expect_confinement() const {
    const auto log = [&](const std::string& name) {
      return read_file(repo / ".verigate/logs" / (name + ".log"));
    };
    const auto guarantees = record().sandbox.guarantees;
    for (const char* name : {"path_rules", "no_network", "no_capabilities", "seccomp"})
      EXPECT_TRUE(guarantees.at(name)) << name;
    EXPECT_FALSE(fs::exists(bench.path() / "home/.cache/left"));
    EXPECT_THAT(log("read"), ::testing::StartsWith("E"));
    EXPECT_THAT(log("connect"), ::testing::StartsWith("E"));
    EXPECT_THAT(log("status"),
                AllOf(HasSubstr("CapPrm:\t0000000000000000"), HasSubstr("NoNewPrivs:\t1"),
                      Not(HasSubstr("Seccomp_filters:\t1\n"))));
    EXPECT_EQ(guarantees.at("private_processes"),
              log("status").find("\nPPid:\t1\n") != std::string::npos);
  }

  void refuse_each(const std::string& error, const std::string& flags) const {
    const Listener listener = listen_on_loopback(SOCK_STREAM);
    write_matrix(listener);
    std::vector<std::string> calls(kCalls.begin(), kCalls.end());
    for (const int control : kProcessControls) calls.push_back("prctl:" + std::to_string(control));
    const std::string run = "=" + error + " verigate run " + flags;
    for (const std::string& call : calls) {
      SCOPED_TRACE(call);
      const Ran ran = sh(std::string("timeout -s KILL 60 without ").append(call).append(run));
      if (ran.status == 0) {
        expect_confinement();
        continue;
      }
      EXPECT_EQ(ran.status, 4) << ran;
      EXPECT_THAT(ran.text(),
                  ContainsRegex("cannot be set up: .*(: (Function not implemented|Operation not "
                                "permitted|Invalid argument|Bad address)|has no Landlock)"));
    }
    EXPECT_EQ(ok("attempt write ~/.cache/left; attempt read ~/.ssh/id_rsa; attempt tcp " +
                 listener.address),
              "ok\nok\nok");
  }
};
FOR_BOTH_USERS(Refusals);

TEST_P(Refusals, AnyOneGivesASandboxOrNamesTheStep) {
  refuse_each(GetParam() == User::kRoot ? "ENOSYS" : "EPERM", "");
}

TEST_P(Refusals, SoDoesAnyOneUnderLandlock) {
  refuse_each(GetParam() == User::kRoot ? "EPERM" : "EINVAL", "--sandbox landlock");
}

TEST_P(Refusals, NamespacesDoWithoutALandlockThatCannotBeApplied) {
  for (const std::string call : {"landlock_add_rule", "landlock_restrict_self=EPERM"}) {
    EXPECT_THAT(sh("without " + call + " verigate run --check c true"), exits(0));
    EXPECT_EQ(record().sandbox.backend, "namespaces");
    EXPECT_FALSE(record().sandbox.guarantees.at("landlock"));
  }
}

TEST_P(Refusals, ALimitThatCannotBeMeasuredStopsTheRun) {
  matrix("limits: {cpu: 10s}\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("without getrusage verigate run"), exits(4, "measure processor time"));
}

}  // namespace
}  // namespace verigate::testing
