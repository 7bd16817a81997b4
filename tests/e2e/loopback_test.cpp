#include <netinet/tcp.h>
#include <poll.h>

#include "sandbox/backend.hpp"
#include "sandbox/os/sockets.hpp"
#include "sandbox/os/split.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/listener.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

namespace os = sandbox::os;

const std::string kServer = "open s tcp; bind s 127.0.0.1:0; listen s; ";
const std::string kCall = "open c tcp; connect c 127.0.0.1:=s; ";
const std::string kTalk = "accept s a; write c x; read a; ";
/// A server that takes no more connections until it accepts one.
const std::string kBusyServer =
    "open s tcp; bind s 127.0.0.1:0; listen s 0; open first tcp; connect first 127.0.0.1:=s; ";

std::string set(const std::string& socket, int level, int option, int value = 1) {
  return "set " + socket + " " + std::to_string(level) + " " + std::to_string(option) + " " +
         std::to_string(value) + "; ";
}

/// The command that acts out a scene, as tests/support/sockets.cpp describes.
std::string acting(const std::string& scene) {
  std::string command = "attempt sockets";
  for (const std::string& step : os::split(scene, ';')) {
    if (step != " ") command.append(" ").append(quote(step));
  }
  return command;
}

class Loopback : public Workbench {
 protected:
  static constexpr const char* kExec = "verigate exec --sandbox landlock -- ";

  [[nodiscard]] bool needs_namespaces() const override { return false; }

  void SetUp() override {
    if (sandbox::landlock_abi() == 0) GTEST_SKIP() << "needs Landlock";
    Workbench::SetUp();
  }

  /// Landlock's rules for TCP came with version 4, and those for unix sockets with 9.
  void at_each_abi(const std::function<void(unsigned)>& body) {
    for (const unsigned abi :
         std::set{std::min(2U, sandbox::landlock_abi()), sandbox::landlock_abi()}) {
      SCOPED_TRACE("ABI " + std::to_string(abi));
      launch.env["VERIGATE_LANDLOCK_ABI"] = std::to_string(abi);
      body(abi);
    }
  }

  [[nodiscard]] std::string bare(const std::string& scene) const {
    return ok("rm -f build/*; " + acting(scene) + " | xargs");
  }

  [[nodiscard]] std::string confined(const std::string& scene) const {
    return ok("rm -f build/*; " + std::string(kExec) + acting(scene) + " | xargs");
  }

  /// Each scene must print this, with no sandbox and in one.
  void expect_as_bare(const std::vector<std::pair<std::string, std::string>>& scenes) {
    std::string script = "mkdir -p build\n";
    std::string expected;
    for (const auto& [scene, output] : scenes) {
      script.append("rm -f build/*; ").append(acting(scene)).append(" | xargs\n");
      expected.append(output).append(" ok\n");
    }
    write("build/.scenes", script);
    EXPECT_EQ(sh("sh build/.scenes").out, expected);
    at_each_abi(
        [&](unsigned) { EXPECT_EQ(sh(std::string(kExec) + "sh build/.scenes").out, expected); });
  }
};
FOR_BOTH_USERS(Loopback);

TEST_P(Loopback, ServersAndClientsBehaveAsTheyDoBare) {
  expect_as_bare({
      {kServer + kCall + kTalk + "peer a; blocks c", "x 127.0.0.1 yes"},
      {"open s tcp; bind s 0.0.0.0:0; listen s; " + kCall + kTalk, "x"},
      {"open s tcp; listen s; open c tcp; connect c 0.0.0.0:=s; " + kTalk, "x"},
      {"open s tcp; bind s 127.0.0.9:0; listen s; " + kCall + "connect c 127.0.0.9:=s; " + kTalk,
       "connect:ECONNREFUSED x"},
      // A port that is found, given up, and then asked for by number.
      {kServer +
           "close s; open t tcp; bind t 127.0.0.1:=s; close t; open s tcp; bind s "
           "127.0.0.1:=t; listen s; listen s; " +
           kCall + kTalk,
       "x"},
      {kServer + "open t tcp; bind t 127.0.0.1:=s", "bind:EADDRINUSE"},
      {kServer + "close s; " + kCall, "connect:ECONNREFUSED"},
      {kServer + "shutdown s; " + kCall, "connect:ECONNREFUSED"},
      {kServer + kCall + "close s; read c", "read:ECONNRESET"},
      {kServer + kCall + "accept s a; close c; read a", "end"},
      {kServer + "open c tcp; nonblock c; connect c 127.0.0.1:=s; " + kTalk + "blocks c",
       "connect:EINPROGRESS x no"},
      {kServer + "open c tcp; bind c 127.0.0.2:0; connect c 127.0.0.1:=s; accept s a; peer a",
       "127.0.0.2"},
      {kServer + kCall + "connect c 127.0.0.1:9", "connect:EISCONN"},
      {kServer + "secretive; " + kCall + kTalk, "x"},
      {"open c tcp; close c; connect c 127.0.0.1:9; listen standard-input",
       "connect:EBADF listen:ENOTSOCK"},
  });
}

TEST_P(Loopback, Ipv6AndBothFamiliesOnOneSocket) {
  if (sh(acting("open s tcp6; bind s ::1:0")).out != "ok\n") GTEST_SKIP() << "needs ::1";
  const std::string both = "open s tcp6; bind s :::0; listen s; ";
  const std::string call = "open c tcp6; connect c ::1:=s; ";
  expect_as_bare({
      {"open s tcp6; bind s ::1:0; listen s; " + kCall + call + kTalk + "peer a",
       "connect:ECONNREFUSED x ::1"},
      {both + kCall + kTalk + "peer a; " + call + kTalk, "x ::ffff:127.0.0.1 x"},
      {"open s tcp6; " + set("s", IPPROTO_IPV6, IPV6_V6ONLY) + "bind s :::0; listen s; " + kCall +
           call + kTalk,
       "connect:ECONNREFUSED x"},
      // As getaddrinfo does, to sort its answers.
      {"open u udp6; connect u ::1:9; name u; connect u -; connect u 127.0.0.1:9; name u",
       "::1 ::ffff:127.0.0.1"},
      {kServer + "open c tcp6; connect c ::ffff:127.0.0.1:=s; " + kTalk, "x"},
  });
}

TEST_P(Loopback, AListenerWorksWhereverItGoes) {
  expect_as_bare({
      {kServer + "move; sleep 120; " + kCall + kTalk + "close s; " + kCall,
       "x connect:ECONNREFUSED"},
      {kServer + "hand-over s 1 0; " + kCall + "read c", "end"},
      // On its way between processes, it is among nobody's descriptors.
      {"open s tcp; bind s 127.0.0.1:0; post s; sleep 300; collect s; listen s; " + kCall + kTalk,
       "x"},
      {kServer + "post s; sleep 120; " + kCall + "collect s; listen s; " + kTalk + "close s; " +
           kCall,
       "x connect:ECONNREFUSED"},
      {"open s tcp; " + set("s", SOL_SOCKET, SO_REUSEPORT) +
           "bind s 127.0.0.1:0; listen s; open t tcp; " + set("t", SOL_SOCKET, SO_REUSEPORT) +
           "bind t 127.0.0.1:=s; listen t; " + kCall + "close t; " + kCall +
           "accept s a; say served",
       "served"},
  });
}

TEST_P(Loopback, AConnectionThatWaitsHoldsUpNoOther) {
  const std::string unix_server =
      "open s unix; bind s build/s; listen s 0; open first unix; connect first build/s; open c "
      "unix; ";
  expect_as_bare({
      {kBusyServer + "hand-over s 2 100; " + kCall + "read c", "end"},
      {kBusyServer + "open c tcp; patience c 50; connect c 127.0.0.1:=s; churn - 2",
       "connect:EINPROGRESS"},
      {kBusyServer + "open c tcp; signals interrupt 200000; connect c 127.0.0.1:=s",
       "connect:EINTR"},
      {unix_server + "hand-over s 2 100; signals restart 20000; connect c build/s; read c", "end"},
      {unix_server + "nonblock c; connect c build/s", "connect:EAGAIN"},
  });
  // The first waits for as long as the second runs.
  EXPECT_EQ(ok(std::string(kExec) + "bash -c " +
               quote("{ " + acting(kBusyServer + "say waiting; " + kCall) + " & } | { read -r; " +
                     acting("churn - 20") + "; }")),
            "ok");
}

TEST_P(Loopback, SignalsAndThousandsOfSocketsDoNoHarm) {
  at_each_abi([&](unsigned) {
    EXPECT_EQ(
        ok("ulimit -n 1024; " + std::string(kExec) + acting("signals restart 1000; churn - 1500")),
        "ok");
  });
}

TEST_P(Loopback, UnixSocketsOfItsOwn) {
  const std::string server = "open s unix; bind s build/s; listen s; open c unix; ";
  expect_as_bare({
      {server + "connect c " + (repo / "build/s").native() + "; " + kTalk + "name s", "x build/s"},
      {server + "connect c /proc/self/cwd/build/s; " + kTalk, "x"},
      {server + "close s; connect c build/s; connect c build/none; bind c build/s",
       "connect:ECONNREFUSED connect:ENOENT bind:EADDRINUSE"},
      {"open s packets; bind s @" + repo.native() + "; listen s; open c packets; connect c @" +
           repo.native() + "; " + kTalk,
       "x"},
  });
  at_each_abi([&](unsigned abi) {
    EXPECT_EQ(ok("rm -f build/*; " + std::string(kExec) + "sh -c " +
                 quote("umask 027; " + acting(server) + "; stat -c %a build/s")),
              "ok\n750");
    EXPECT_EQ(
        confined("open s unix; bind s ../outside; bind s " + (bench.path() / "bin/s").native()),
        "bind:EACCES bind:EACCES ok");
    EXPECT_EQ(confined("open s datagrams"), abi >= 9 ? "ok" : "open:EPERM ok");
  });
  EXPECT_EQ(bare("open s unix; bind s ../outside"), "ok");
}

TEST_P(Loopback, NoServerOfTheHostIsReached) {
  const Listener tcp = listen_on_loopback(SOCK_STREAM);
  const Listener udp = listen_on_loopback(SOCK_DGRAM);
  const std::string to = "127.0.0.1:" + tcp.address;
  const std::string fast_open = "open c tcp; sendto c " + to + " " + std::to_string(MSG_FASTOPEN);
  const std::vector<std::pair<std::string, std::string>> scenes = {
      {kServer + "open c tcp; connect c " + to, "connect:ECONNREFUSED"},
      {"open c tcp; connect c 0.0.0.0:" + tcp.address, "connect:ECONNREFUSED"},
      // A server of its own on that port, at another address, changes nothing.
      {"open s tcp; bind s 127.0.0.2:" + tcp.address + "; listen s; open c tcp; connect c " + to,
       "connect:ECONNREFUSED"},
      {fast_open, "sendto:EOPNOTSUPP"},
      {"open c tcp; " + set("c", IPPROTO_TCP, TCP_FASTOPEN_CONNECT), "set:EOPNOTSUPP"},
      {"open c tcp; " + set("c", IPPROTO_IP, IP_OPTIONS, 0x01010101), "set:EPERM"},
      {"open c udp; sendto c 127.0.0.1:" + udp.address + " 0", "sendto:EPIPE"},
      {"open c udp; connect c 127.0.0.1:" + udp.address + "; write c x", "write:EPIPE"}};
  at_each_abi([&](unsigned) {
    for (const auto& [scene, refusal] : scenes)
      EXPECT_EQ(confined(scene), refusal + " ok") << scene;
    EXPECT_EQ(confined("open c mptcp; open c raw; open c udp; " +
                       set("c", IPPROTO_IP, IP_ADD_MEMBERSHIP) + "open c tcp; " +
                       set("c", SOL_SOCKET, SO_BINDTODEVICE, 0)),
              "open:EPROTONOSUPPORT open:EPERM set:EPERM set:EPERM ok");
  });
  EXPECT_FALSE(was_called(tcp.fd) || was_called(udp.fd));
  for (const auto& [scene, refusal] : scenes) EXPECT_EQ(bare(scene), "ok") << scene;
  EXPECT_TRUE(was_called(tcp.fd) && was_called(udp.fd));
}

TEST_P(Loopback, AServerThatResetsAtOnceWasStillConnectedTo) {
  // Its connections inherit a time to linger of zero.
  std::string scene = kServer + "abrupt s; hand-over s 200 0; ";
  for (int call = 0; call < 200; ++call) scene += kCall + "close c; ";
  EXPECT_EQ(confined(scene + "say connected"), "connected ok");
}

TEST_P(Loopback, AUdpSocketHearsNothing) {
  for (const std::string gate : {"", kExec}) {
    ok("rm -f ../sent");
    Process check(
        gate + acting("open s udp; bind s 127.0.0.1:0; nonblock s; port s; await ../sent; read s"),
        launch);
    ASSERT_TRUE(eventually([&] { return check.output_so_far().ends_with("\n"); }));
    const std::string port = std::to_string(std::stoi(check.output_so_far()));
    ok(acting("open c udp; sendto c 127.0.0.1:" + port + " 0") + "; touch ../sent");
    ASSERT_TRUE(eventually([&] { return check.output_so_far().ends_with("ok\n"); }));
    EXPECT_EQ(check.output_so_far(), port + (gate.empty() ? "\nx\nok\n" : "\nread:EAGAIN\nok\n"));
  }
}

TEST_P(Loopback, APortIsNeverSharedWithAnotherRunOrTheHost) {
  ok("mkdir build");
  const std::string sharing = "open s tcp; " + set("s", SOL_SOCKET, SO_REUSEPORT);
  Process other(kExec + acting(sharing + "bind s 127.0.0.1:0; listen s; port s; await ../joined; " +
                               kCall + "say called; await ../done"),
                launch);
  ASSERT_TRUE(eventually([&] { return other.output_so_far().ends_with("\n"); }));
  const std::string port = std::to_string(std::stoi(other.output_so_far()));
  const std::string join = sharing + "bind s 127.0.0.1:" + port + "; ";
  const std::string call = "open c tcp; connect c 127.0.0.1:" + port;
  at_each_abi([&](unsigned) {
    EXPECT_EQ(confined(join + call), "bind:EADDRINUSE connect:ECONNREFUSED ok");
  });
  // The host can call in. If it joins the port, the run's own connections might go to it.
  Process host(acting(call + "; " + join + "listen s; say joined; await ../done"), launch);
  ASSERT_TRUE(eventually([&] { return host.output_so_far().ends_with("joined\n"); }));
  EXPECT_EQ(host.output_so_far(), "joined\n");
  ok("touch ../joined");
  EXPECT_TRUE(eventually([&] { return other.output_so_far().ends_with("called\n"); }));
  EXPECT_EQ(other.output_so_far(), port + "\nconnect:ECONNREFUSED\ncalled\n");
  ok("touch ../done");
}

TEST_P(Loopback, AWaitingConnectionNeverGoesToThePortsNextOwner) {
  for (const std::string gate : {"", kExec}) {
    ok("rm -f ../done");
    // The kernel calls again after a second, by when the port is ours.
    Process check(
        gate + acting(kBusyServer + "open c tcp; nonblock c; connect c 127.0.0.1:=s; close s; "
                                    "sleep 150; port s; await ../done"),
        launch);
    const auto lines = [&] { return os::split(check.output_so_far(), '\n'); };
    ASSERT_TRUE(eventually([&] { return lines().size() == 2; }));
    os::Listener next;
    ASSERT_TRUE(eventually([&] {
      try {
        next = os::listen_at(SOCK_STREAM, "127.0.0.1:" + lines()[1]);
      } catch (const std::system_error&) {
        return false;
      }
      return true;
    }));
    pollfd event = {next.fd.get(), POLLIN, 0};
    const int calls = poll(&event, 1, 1300);
    ok("touch ../done");
    if (gate.empty() && calls == 0) GTEST_SKIP() << "this machine is too slow for the control";
    EXPECT_EQ(calls, gate.empty() ? 1 : 0);
  }
}

TEST_P(Loopback, RacingThreadsReachNothingElse) {
  ok("mkdir build");
  const Listener tcp = listen_on_loopback(SOCK_STREAM);
  const Listener path = listen_on_unix(repo / "build/.h");
  const std::string by_tcp = kServer + "race s tcp 127.0.0.1:=s 127.0.0.1:" + tcp.address;
  const std::string by_path =
      "open s unix; bind s build/.s; listen s; race s unix build/.s build/.h";
  at_each_abi([&](unsigned) {
    EXPECT_EQ(confined(by_tcp), "served ok");
    EXPECT_EQ(confined(by_path), "served ok");
    ok("rm build/.s");
  });
  EXPECT_FALSE(was_called(tcp.fd) || was_called(path.fd));
  // On a busy machine the threads may not meet at the first try.
  EXPECT_TRUE(eventually([&] {
    ok("rm -f build/.s");
    EXPECT_EQ(bare(by_tcp) + bare(by_path), "served okserved ok");
    return was_called(tcp.fd) && was_called(path.fd);
  }));
}

TEST_P(Loopback, TheMachinesOwnAddressLeadsToTheLoopback) {
  const auto ip = os::outer_ip();
  if (!ip) GTEST_SKIP() << "needs a network card";
  const std::string call = "open c tcp; connect c " + *ip + ":=s; ";
  expect_as_bare(
      {{"open s tcp; bind s " + *ip + ":0; listen s; " + call + kTalk, "x"},
       {"open s tcp; bind s 0.0.0.0:0; listen s; name s; " + call + kTalk, "0.0.0.0 x"}});
}

TEST_P(Loopback, TheReceiptSaysWhichLoopbackThereWas) {
  matrix("sandbox: landlock\nchecks: {c: 'attempt serve | grep ok || : <>/dev/tcp/127.0.0.1/0'}");
  EXPECT_THAT(sh("verigate run && verigate verify"), exits(0, "ACCEPTED"));
  const auto guarantees = record().sandbox.guarantees;
  EXPECT_TRUE(guarantees.at("loopback") && guarantees.at("no_network"));
  EXPECT_FALSE(guarantees.at("private_loopback"));

  EXPECT_THAT(sh("without listener verigate run"), exits(1, "not even loopback"));
  EXPECT_FALSE(record().sandbox.guarantees.at("loopback"));
  EXPECT_THAT(sh("verigate doctor"), exits(0, "loopback    the host's"));
  EXPECT_THAT(sh("without listener verigate doctor"),
              exits(0, "loopback    none: listen for system calls"));
  EXPECT_THAT(sh("sed -i 1d verigate.yml; without listener,userns verigate exec -- true"),
              exits(0, "which here has no loopback"));
  EXPECT_THAT(sh("without listener verigate probe --sandbox landlock"),
              exits(0, "Checks have no loopback here: listen for system calls"));
}

}  // namespace
}  // namespace verigate::testing
