#include <csignal>

#include "sandbox/backend.hpp"
#include "tests/support/listener.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Landlock : public Workbench {
 protected:
  static constexpr const char* kLandlock = "--sandbox landlock";

  void SetUp() override {
    if (sandbox::landlock_abi() == 0) GTEST_SKIP() << "needs Landlock";
    Workbench::SetUp();
  }

  /// Calls `body` with the ABI capped at each version that matters.
  void at_each_abi(const std::function<void(unsigned)>& body) {
    for (const unsigned cap : {1U, 4U, 7U, 99U}) {
      SCOPED_TRACE("ABI " + std::to_string(cap));
      launch.env["VERIGATE_LANDLOCK_ABI"] = std::to_string(cap);
      body(std::min(cap, sandbox::landlock_abi()));
    }
  }

  /// The command must print "ok" with no sandbox.
  void expect(const std::string& command, const std::string& within) const {
    EXPECT_EQ(ok(command), "ok") << command;
    EXPECT_EQ(inside(command, kLandlock), within) << command;
  }
};
FOR_BOTH_USERS(Landlock);

TEST_P(Landlock, NoNetworkAndNoHostSockets) {
  const Listener tcp = listen_on_loopback(SOCK_STREAM);
  const Listener udp = listen_on_loopback(SOCK_DGRAM);
  const Listener path = listen_on_unix(repo / "socket");
  const Listener abstract = listen_on_unix("@" + repo.native());
  at_each_abi([&](unsigned abi) {
    expect("attempt tcp " + tcp.address, "ECONNREFUSED");
    expect("attempt udp " + udp.address, "EPIPE");
    expect("attempt unix " + path.address, abi >= 9 ? "EACCES" : "ECONNREFUSED");
    expect("attempt unix " + abstract.address, abi >= 9 ? "EPERM" : "ECONNREFUSED");
    expect("attempt unix-self ${TMPDIR:-$BENCH}/own", "ok");
    EXPECT_EQ(record().sandbox.landlock_abi, abi);
    EXPECT_EQ(record().sandbox.guarantees.at("no_host_signals"), abi >= 6);
  });
}

TEST_P(Landlock, WritesStayInTheWorkspaceAndPrivateFolders) {
  ok("mkdir ../shown; echo kept > ../shown/f");
  matrix("readable: ../shown\nchecks: {c: x}");
  at_each_abi([&](unsigned abi) {
    expect("attempt write ../shown/f", "EACCES");
    expect("attempt write ../beside", "EACCES");
    EXPECT_EQ(inside("attempt truncate ../shown/f; attempt open-truncating ../shown/f", kLandlock),
              abi >= 3 ? "EACCES\nEACCES" : "EPERM\nEPERM");
    EXPECT_EQ(ok("cat ../shown/f"), "kept");
    const std::string home =
        inside("mkdir -p build; touch build/f ~/f $(mktemp -d)/f; chmod 0 ~; echo ~", kLandlock);
    EXPECT_FALSE(fs::exists(home));
  });
  EXPECT_EQ(ok("attempt open-truncating ../shown/f; attempt truncate ../shown/f; cat ../shown/f"),
            "ok\nok");
}

TEST_P(Landlock, CredentialsKeysAndOtherProcessesAreUnreadable) {
  ok("mkdir ~/.ssh ~/.cargo; touch ~/.ssh/id ~/.cargo/{credentials.toml,other}; verigate run "
     "--check c true");
  Process other("echo $$; exec sleep 200", launch);
  ASSERT_TRUE(eventually([&] { return other.output_so_far().ends_with("\n"); }));
  const std::string process = "/proc/" + std::to_string(std::stoi(other.output_so_far()));
  const std::string home = launch.env["HOME"];
  at_each_abi([&](unsigned) {
    for (const char* file : {"/.ssh/id", "/.cargo/credentials.toml", "/.local/state/verigate/key"})
      expect("attempt read " + home + file, "EACCES");
    expect("attempt read ~/.cargo/other", "ok");
    expect("attempt read " + process + "/environ", "EACCES");
    EXPECT_EQ(inside("attempt read " + process + "/mem; attempt read /proc/$PPID/mem", kLandlock),
              "EACCES\nEACCES");
  });
}

TEST_P(Landlock, TheSupervisorsFilterReadsAProcessIdAsTheKernelDoes) {
  // Signal 0 only asks whether a signal could be sent.
  const std::string asks =
      "for target in $PPID $((PPID + (1 << 32))) -1 $(((1 << 32) - 1)) $$; do attempt call kill "
      "$target 0; done | xargs";
  EXPECT_EQ(ok("bash -c " + quote(asks) + "; true"), "ok ok ok ok ok");
  launch.env["VERIGATE_LANDLOCK_ABI"] = "5";
  EXPECT_EQ(inside(asks, kLandlock), "EPERM EPERM EPERM EPERM ok");
}

TEST_P(Landlock, IpSocketsAreRefusedWhereTheHostHoldsTheListener) {
  const std::string sockets = "bash -c 'attempt call socket 2 1; attempt call socket 2 2'";
  EXPECT_EQ(ok("without listener " + sockets), "ok\nok");
  EXPECT_EQ(ok("without listener verigate exec --sandbox landlock -- " + sockets), "EPERM\nEPERM");
}

TEST_P(Landlock, NoDescendantSurvivesAndTheSupervisorsCannotBeKilled) {
  // The controls: outside, a parent can be signalled, and a daemon outlives its shell.
  EXPECT_EQ(ok("bash -c 'attempt call kill $PPID 0; true'; true"), "ok");
  ok("mkdir build; exec 9> build/control; flock 9; (setsid sh -c 'while [ -e build/control ]; do "
     "sleep 0.05; done' &)");
  EXPECT_THAT(sh("flock -n build/control true"), exits(1));
  ok("rm build/control");
  at_each_abi([&](unsigned) {
    EXPECT_EQ(inside("mkdir -p build; exec 9> build/lock; flock 9; (setsid sleep 200 &); attempt "
                     "call kill $PPID 9",
                     kLandlock),
              "EPERM");
    ok("flock -n build/lock true");
  });
  Process process(
      "exec verigate run --sandbox landlock --check c 'exec 9> build/lock; flock 9; echo $TMPDIR > "
      "build/tmp; echo held; setsid -w sleep 200'",
      launch);
  ASSERT_TRUE(eventually([&] { return process.output_so_far().ends_with("\nheld\n"); }));
  process.signal(SIGKILL);
  ok("flock -w 60 build/lock true");
  EXPECT_TRUE(eventually([&] {
    return sh("verigate run --sandbox landlock --check c true; test ! -e $(cat build/tmp)")
               .status == 0;
  }));
}

TEST_P(Landlock, WhatItCannotPreventItDetects) {
  EXPECT_THAT(gate("touch a.txt; git status; git tag x; git tag -d x; git gc -q", kLandlock),
              exits(0));
  for (const char* command : {"git tag t", "git config a.b c", "touch .git/hooks/pre-push",
                              "git update-index --chmod=+x a.txt", "git checkout -q --detach"}) {
    EXPECT_THAT(gate(command, std::string(kLandlock) + " --allow-dirty"), exits(3, ".git/"))
        << command;
  }
  write("../victim", "mine");
  EXPECT_THAT(
      gate("ln -s ../../victim .verigate/junit.xml", std::string(kLandlock) + " --allow-dirty"),
      exits(0));
  EXPECT_EQ(ok("test ! -L .verigate/junit.xml; cat ../victim"), "mine");
}

TEST_P(Landlock, WhatItCannotDoIsRefusedWithTheReason) {
  ok("mkdir build; verigate keygen > build/ci.key");
  EXPECT_THAT(gate("true", "--sandbox landlock --key-file build/ci.key"),
              exits(2, "cannot hide the gate's key"));
  EXPECT_THAT(gate("true", kLandlock),
              exits(0, "warning: the landlock sandbox cannot hide 'build/ci.key'"));
  const std::map<std::string, std::string> cases = {
      {"workspace: isolated", "needs a sandbox with mounts"},
      {"workspace: read-only", "needs a sandbox with mounts"},
      {"deny-read: a.txt", "cannot hide a path inside a writable one: 'a.txt'"},
      {"deny-write: src", "cannot protect"},
      {"allow-user-namespaces: true", "nested sandbox"}};
  for (const auto& [setting, reason] : cases) {
    matrix(setting + "\nchecks: {c: 'true'}");
    EXPECT_THAT(sh("verigate run --sandbox landlock"), exits(4, reason));
  }
}

TEST_P(Landlock, GitWorksWithoutItsIncludedJobToken) {
  write("../temp/token.conf", "[http]\nextraheader = hunter2\n");
  write("../home/more", "[a]\nb = kept\n");
  ok("git config include.path $BENCH/temp/token.conf; git config --global include.path ~/more; git "
     "config --global github.token hunter2");
  EXPECT_EQ(inside("git status --short; git config a.b; git config user.name; git config --list | "
                   "grep -c hunter || true; attempt read ../temp/token.conf",
                   kLandlock),
            "kept\nTest\n0\nEACCES");
}

TEST_P(Landlock, LimitsHold) {
  matrix(
      "limits: {processes: 20, memory: 100MiB}\nchecks:\n  a: for i in $(seq 40); do sleep 1 & "
      "done; wait\n  b: attempt hold 150");
  EXPECT_THAT(sh("verigate run --sandbox landlock"),
              AllOf(exits(1, "'processes' limit"), exits(1, "'memory' limit")));
  // None of the gate's own counts.
  matrix("limits: {processes: 1}\nchecks: {c: [attempt, serve]}");
  EXPECT_THAT(sh("verigate run --sandbox landlock"), exits(0));
}

TEST_P(Landlock, FailuresAreExplained) {
  EXPECT_THAT(gate("exec 3<>/dev/tcp/127.0.0.1/1", kLandlock),
              exits(1, "only the servers that they start"));
  const Listener taken = listen_on_loopback(SOCK_STREAM);
  EXPECT_THAT(gate("attempt sockets 'open s tcp' 'bind s 127.0.0.1:" + taken.address + "'; false",
                   kLandlock),
              exits(1, "shares the host's ports"));
  EXPECT_THAT(
      gate("attempt sockets 'open s udp' 'bind s 127.0.0.1:0' 'sendto s 127.0.0.1:=s 0'; false",
           kLandlock),
      exits(1, "cannot send datagrams"));
  EXPECT_THAT(gate("touch /tmp/verigate-test-fixed", kLandlock), exits(1, "Use $TMPDIR"));
  write("../home/data", "");
  EXPECT_THAT(gate("cat " + launch.env["HOME"] + "/data", kLandlock),
              exits(1, "'~/data' is hidden"));
}

TEST_P(Landlock, TheProbePassesAtEveryAbi) {
  at_each_abi([&](unsigned) {
    EXPECT_THAT(sh("verigate probe --sandbox landlock"),
                exits(0, "Every claim of the landlock sandbox holds"));
  });
}

}  // namespace
}  // namespace verigate::testing
