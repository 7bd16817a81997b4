#include <sys/shm.h>

#include "tests/support/listener.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Isolation : public Workbench {
 protected:
  /// The control shows that the sandbox, and nothing else, makes the difference.
  void expect(const std::string& command, const std::string& outside,
              const std::string& within) const {
    EXPECT_EQ(ok(command), outside) << command;
    EXPECT_EQ(inside(command), within) << command;
  }

  [[nodiscard]] std::string at(const std::string& name) const { return bench.path() / name; }
};
FOR_BOTH_USERS(Isolation);

TEST_P(Isolation, EveryNamespaceIsFresh) {
  for (const std::string name : {"user", "mnt", "pid", "net", "ipc", "uts"}) {
    const std::string command = "readlink /proc/self/ns/" + name;
    EXPECT_THAT(inside(command), AllOf(HasSubstr(name + ":["), Not(ok(command))));
  }
  EXPECT_EQ(inside("id -u"), ok("id -u"));
}

/// From the third check on, a sandbox is built by the launcher of an earlier one.
TEST_P(Isolation, NoCheckFindsWhatAnEarlierOneLeft) {
  write("look.sh", R"(grep -E 'lo:( +0){16}$' /proc/net/dev && ! grep -q ': ' /proc/net/tcp &&
    ! test -e /tmp/left && ! test -e /dev/shm/left && test $(wc -l < /proc/sysvipc/shm) = 1)");
  commit("true");
  const std::string quiet = "sh look.sh; test $$ = 2; grep -x 'CapEff:.0*' /proc/self/status; ";
  const std::string busy = quiet + "attempt serve; ! sh look.sh || exit 1; ";
  std::string checks;
  for (const std::string* script :
       {&quiet, &quiet, &busy, &quiet, &quiet, &busy, &busy, &quiet, &quiet})
    checks += " --check c" + std::to_string(checks.size()) + " " +
              quote(*script + "touch /tmp/left /dev/shm/left; ipcmk -M 1");
  EXPECT_THAT(sh("verigate run" + checks), exits(0, "9 of 9"));
}

TEST_P(Isolation, OnlyAnUnusedNetworkServesAgain) {
  // SO_NETNS_COOKIE, since Linux 5.14. Unlike a namespace's inode, it is never given twice.
  const std::string name =
      "python3 -c 'import socket; print(\"cookie\", socket.socket().getsockopt(1, 71, 8))'";
  if (sh(name).status != 0) GTEST_SKIP() << "needs python3 and Linux 5.14";
  const auto networks_for = [&](const std::string& work) {
    std::string run = "verigate run";
    for (const char* check : {"a", "b", "c", "d", "e", "f"})
      run.append(" --check ").append(check).append(" ").append(quote(name + work));
    return ok(run + " | grep ^cookie | sort -u | wc -l");
  };
  EXPECT_EQ(networks_for(""), "2");
  EXPECT_EQ(networks_for("; attempt serve"), "6");
}

TEST_P(Isolation, TheHostsListenersAreOutOfReach) {
  const Listener tcp = listen_on_loopback(SOCK_STREAM);
  const Listener udp = listen_on_loopback(SOCK_DGRAM);
  const Listener abstract = listen_on_unix("@" + at("abstract"));
  expect("attempt tcp " + tcp.address, "ok", "ECONNREFUSED");
  expect("attempt udp " + udp.address, "ok", "ECONNREFUSED");
  expect("attempt unix " + abstract.address, "ok", "ECONNREFUSED");
}

TEST_P(Isolation, SocketsInVisibleFoldersAreMasked) {
  ok("mkdir build");
  for (const char* name : {"bin/socket", "repo/build/socket"}) {
    const Listener listener = listen_on_unix(at(name));
    EXPECT_EQ(ok("attempt unix " + listener.address), "ok");
    EXPECT_THAT(inside("attempt unix " + listener.address),
                ContainsRegex("ECONNREFUSED|EACCES|EROFS"));
  }
}

TEST_P(Isolation, LoopbackIsTheOnlyInterfaceAndWorks) {
  EXPECT_EQ(inside("attempt serve"), "ok");
  EXPECT_EQ(inside("tail -n +2 /proc/net/route | wc -l; grep -c ' lo:' /proc/net/dev"), "0\n1");
}

TEST_P(Isolation, TheDevelopmentProfileHasTheNetwork) {
  const Listener tcp = listen_on_loopback(SOCK_STREAM);
  EXPECT_EQ(inside("attempt tcp " + tcp.address, "--profile development"), "ok");
  EXPECT_FALSE(record().sandbox.guarantees.at("no_network"));
}

TEST_P(Isolation, TheHostIsReadOnly) {
  ok("mkdir ../shown");
  matrix("readable: ../shown\nchecks: {c: x}");
  expect("attempt write " + at("shown/new"), "ok", "EROFS");
  EXPECT_EQ(inside(R"(awk '$5 == "/" { print substr($6, 1, 2) }' /proc/self/mountinfo)"), "ro");
}

TEST_P(Isolation, TemporaryFoldersAndTheHomeArePrivateToEachCheck) {
  ok("touch ~/private ../beside");
  expect("attempt read ~/private", "ok", "ENOENT");
  expect("attempt read " + at("beside"), "ok", "ENOENT");
  const std::string name = bench.path().filename().native() + "-made";
  const std::string each = "for d in /tmp /var/tmp /run /dev/shm ~; do ";
  matrix("checks:\n  a: " + each + "touch $d/" + name + "; done\n  b: " + each + "test ! -e $d/" +
         name + "; done\n");
  EXPECT_THAT(sh("verigate run"), exits(0));
  ok(each + "test ! -e $d/" + name + "; done");
}

TEST_P(Isolation, DevicesAreFewAndUsable) {
  EXPECT_EQ(inside("echo $(ls /dev)"),
            "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero");
  EXPECT_EQ(
      inside(
          "echo x > /dev/null; head -c1 /dev/urandom | wc -c; attempt pty; echo y > /dev/stderr"),
      "1\nok\ny");
}

TEST_P(Isolation, OtherProcessesAreInvisible) {
  expect("attempt read /proc/" + std::to_string(getpid()) + "/cmdline", "ok", "ENOENT");
  EXPECT_EQ(inside("attempt read /proc/1/environ"), "EACCES");
  const int segment = shmget(IPC_PRIVATE, 1, 0666);
  expect("attempt shm " + std::to_string(segment), "ok", "EINVAL");
  shmctl(segment, IPC_RMID, nullptr);
}

TEST_P(Isolation, NoPrivilegeIsLeft) {
  EXPECT_EQ(inside("grep ^Cap /proc/self/status | cut -f2 | sort -u"), "0000000000000000");
  EXPECT_EQ(inside("grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status | cut -f2"), "1\n2");
  EXPECT_EQ(inside("ulimit -Hc"), "0");
  EXPECT_EQ(inside(R"(awk '$5 == "/proc/sys" { print substr($6, 1, 2) }' /proc/self/mountinfo)"),
            "ro");
}

TEST_P(Isolation, NamespacesAndMountsAreRefused) {
  expect("attempt call unshare 0x10000000", "ok", "EPERM");
  expect("attempt call setns -1", "EBADF", "EPERM");
  expect("attempt call mount", "EFAULT", "EPERM");
  expect("attempt call open_tree -1", "EFAULT", "EPERM");
}

TEST_P(Isolation, CallsThatPassTheFilterByAreRefused) {
  expect("attempt call clone3", "EINVAL", "ENOSYS");
  expect("attempt thread", "ok", "ok");
  expect("attempt call ioctl -1 0x5412", "EBADF", "EPERM");
  expect("attempt call ioctl -1 0x100005412", "EBADF", "EPERM");
  expect("attempt call ioctl -1 0x541C", "EBADF", "EPERM");
}

TEST_P(Isolation, OptionalKernelFeaturesAreRefused) {
  const std::map<std::string, std::string> refusals = {
      {"keyctl -1", "EPERM"},          {"add_key", "EPERM"},
      {"request_key", "EPERM"},        {"io_uring_setup", "ENOSYS"},
      {"socket 40 1", "EAFNOSUPPORT"}, {"socket 16 3 15", "EAFNOSUPPORT"}};
  std::string uncontrolled;
  for (const auto& [call, error] : refusals) {
    EXPECT_EQ(inside("attempt call " + call), error) << call;
    if (ok("attempt call " + call) == error) uncontrolled += " " + call;
  }
  if (!uncontrolled.empty()) GTEST_SKIP() << "this host refuses these by itself:" << uncontrolled;
}

TEST_P(Isolation, ForeignSystemCallsEndTheCommand) {
  if (sh("attempt i386").out != "ok\n") GTEST_SKIP() << "this kernel has no i386 calls";
  EXPECT_THAT(gate("exec attempt i386"), exits(1, "SIGSYS"));
  ok("attempt call 0x40000027");
  EXPECT_THAT(gate("exec attempt call 0x40000027"), exits(1, "SIGSYS"));
}

TEST_P(Isolation, NothingIsInherited) {
  const std::string check =
      "ls /proc/$$/fd; readlink /proc/$$/fd/0; grep -E 'SigIgn' /proc/self/status; echo "
      "${PRIVATE-unset}";
  const std::string prefix = "exec 7< a.txt < a.txt; trap '' USR1 CHLD; export PRIVATE=x; ";
  EXPECT_THAT(ok(prefix + "bash -c " + quote(check)),
              AllOf(HasSubstr("7\n"), HasSubstr("a.txt"), HasSubstr("\nx")));
  ok(prefix + "verigate run --check c " + quote(check));
  EXPECT_EQ(ok("cat .verigate/logs/c.log"), "0\n1\n2\n/dev/null\nSigIgn:\t0000000000000000\nunset");
}

TEST_P(Isolation, TheTerminalIsOutOfReach) {
  EXPECT_THAT(ok("script -qec 'attempt read /dev/tty' /dev/null"), HasSubstr("ok"));
  ok("script -qec \"verigate run --check c 'attempt read /dev/tty'\" /dev/null");
  EXPECT_EQ(ok("cat .verigate/logs/c.log"), "ENXIO");
}

TEST_P(Isolation, AHostWithoutNamespacesRunsNoCheck) {
  const std::string host =
      "bwrap --unshare-user --disable-userns --dev-bind / / verigate run --check c 'mkdir build' ";
  EXPECT_THAT(sh(host + "--sandbox namespaces"), exits(4, "--sandbox none"));
  EXPECT_FALSE(fs::exists(repo / "build"));
  EXPECT_THAT(sh(host + "--sandbox none"), exits(0));
}

}  // namespace
}  // namespace verigate::testing
