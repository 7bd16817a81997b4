#include "sandbox/os/sockets.hpp"
#include "tests/support/backends.hpp"

namespace verigate::testing {
namespace {

namespace os = sandbox::os;

class Connect : public EveryBackend {
 protected:
  /// Starts a Redis outside any sandbox, on `port` and at `socket`.
  void start_server() {
    server_.emplace(
        "exec redis-server --save '' --bind 127.0.0.1 --port " + port + " --unixsocket " + socket,
        launch);
    ASSERT_TRUE(eventually([&] { return sh("redis-cli -s " + socket + " ping").status == 0; }));
  }

  void connecting(const std::string& servers, const std::string& command) const {
    matrix("profile: filtered\napprove: database-client\nchecks:\n  a:\n    network: {connect: [" +
           servers + "]}\n    run: |\n      " + command +
           "\n  b: {run: 'true', network: blocked}\n  c: 'true'\n");
  }

  [[nodiscard]] bool claims(std::size_t check, const std::string& guarantee) const {
    return record()
        .checks.at(check)
        .guarantees.value_or(std::map<std::string, bool>())
        .at(guarantee);
  }

  std::string port = free_port();
  std::string socket = bench.path() / "redis.sock";

 private:
  std::optional<Process> server_;
};
FOR_BOTH_USERS(Connect);

TEST_P(Connect, APortIsReachedAndTheNextIsNot) {
  // Two in a row.
  os::Listener next;
  while (!next.fd) {
    port = free_port();
    try {
      next = os::listen_at(SOCK_STREAM, "127.0.0.1:" + std::to_string(std::stoi(port) + 1));
    } catch (const std::system_error&) {
      continue;
    }
  }
  start_server();
  const std::string tries =
      "echo $(redis-cli -h localhost -p " + port + " ping) $(attempt tcp $((" + port + " + 1)))";
  connecting(port, tries + " $(attempt unix " + socket + " | grep -c ok)");
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "gate run && verigate verify"), exits(0, "PONG ECONNREFUSED 0\n"))
        << gate;
    EXPECT_FALSE(claims(0, "no_network"));
    EXPECT_TRUE(claims(0, "no_unfiltered_network") && claims(0, "no_host_sockets"));
    EXPECT_TRUE(claims(1, "no_network"));
    EXPECT_FALSE(record().sandbox.guarantees.at("no_network"));
  }
  EXPECT_FALSE(was_called(next.fd));
  EXPECT_EQ(ok(tries), "PONG ok");
  EXPECT_THAT(sh("verigate show"), exits(0, "a: " + port));
  EXPECT_THAT(sh("verigate run --reuse; verigate run --reuse"), Not(exits(0, "reusing")));
  EXPECT_THAT(sh("verigate run --profile ci"), exits(2, "which the profile 'ci' refuses"));
}

TEST_P(Connect, ASocketIsReachedAndTheNextIsNot) {
  start_server();
  const Listener next = listen_on_unix(bench.path() / "next.sock");
  ok("ln -s . $BENCH/link");
  const std::string named = bench.path() / "link/redis.sock";
  const std::string tries = "echo $(redis-cli -s " + named + " ping) $(attempt unix " +
                            next.address + " | grep -c ok) $(attempt tcp " + port + ")";
  connecting(named, tries);
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "gate run"), exits(0, "PONG 0 ECONNREFUSED\n")) << gate;
    EXPECT_FALSE(claims(0, "no_network") || claims(0, "no_host_sockets"));
  }
  // Also where the check can see both.
  commit("echo 'readable: " + bench.path().native() + "' >> verigate.yml");
  for (const char* abi : {"4", "99"})
    EXPECT_THAT(sh(std::string("VERIGATE_LANDLOCK_ABI=") + abi + " verigate run"),
                exits(0, "PONG 0 ECONNREFUSED\n"));
  EXPECT_FALSE(was_called(next.fd));
  EXPECT_EQ(ok(tries), "PONG 1 ok");
  matrix("checks: {a: redis-cli -e -s " + socket + " ping}");
  for (const std::string& gate : gates())
    EXPECT_THAT(sh(gate + "gate run"), exits(1, "leads to a server of the host's")) << gate;
}

TEST_P(Connect, MuchDataAndManyConnectionsGetThrough) {
  start_server();
  ok("mkdir build; seq 1000000 > build/sent");
  const std::string client = "redis-cli -p " + port;
  connecting(port, client + " -x set k < build/sent; " + client + " get k > build/back; " +
                       "redis-benchmark -p " + port + " -c 60 -n 600 -t incr -q; " +
                       // A client that does not wait for the answer.
                       "echo 'incr last' > /dev/tcp/127.0.0.1/" + port);
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "gate run --only a"), exits(0)) << gate;
    EXPECT_THAT(sh("head -c -1 build/back | cmp - build/sent"), exits(0));
    EXPECT_EQ(ok(client + " get counter:__rand_int__"), "600");
    EXPECT_TRUE(eventually([&] { return ok(client + " get last") == "1"; }));
    ok(client + " flushall");
  }
}

TEST_P(Connect, WhatIsNotThereIsNamed) {
  connecting(port, "redis-cli -e -p " + port + " ping");
  for (const std::string& gate : gates())
    EXPECT_THAT(sh(gate + "gate run"), exits(1, "no server answered at 'localhost:" + port + "'"));
  connecting(socket, "true");
  EXPECT_THAT(sh("verigate run"), exits(4, "where there is no unix socket"));
  connecting("'224.0.0.1:80'", "true");
  EXPECT_THAT(sh("verigate run"), exits(4, "no address here that a check may reach"));
}

TEST_P(Connect, AnEnginesSocketAndAMovableLinkAreRefused) {
  const Listener engine = listen_on_unix(bench.path() / "docker.sock");
  const Listener other = listen_on_unix(bench.path() / "other.sock");
  ok("ln -s docker.sock $BENCH/harmless; ln -s $BENCH/other.sock link");
  for (const std::string& path : {engine.address, (bench.path() / "harmless").native()}) {
    connecting(path, "true");
    EXPECT_THAT(sh("verigate run"), exits(2, "could do anything on the host"));
  }
  connecting(repo / "link", "true");
  EXPECT_THAT(sh("verigate run"), exits(2, "a symlink that checks can change"));
  ok("mkdir build");
  const Listener inside = listen_on_unix(repo / "build/s.sock");
  connecting(inside.address, "test $(attempt unix build/s.sock) = ok");
  EXPECT_THAT(sh("verigate run"), exits(0));
  for (const std::string flags : {"--clean", "--workspace isolated"})
    EXPECT_THAT(sh("verigate run " + flags), exits(2, "put its socket outside"));
}

/// Through the library, since the gate could learn a name only from the host's resolver.
class NamedServers : public Connect {
 protected:
  [[nodiscard]] std::string output_of(const sandbox::Backend& backend,
                                      const sandbox::Server& server,
                                      const std::string& script) const {
    std::string output;
    const sandbox::Outcome outcome =
        backend.run({.servers = {server}}, {.argv = {"bash", "-c", script}, .env = launch.env},
                    {.on_output = [&](std::string_view text) { output += text; }});
    return output + outcome.detail;
  }

  [[nodiscard]] std::vector<std::unique_ptr<sandbox::Backend>> backends() const {
    std::vector<std::unique_ptr<sandbox::Backend>> all;
    if (needs_namespaces()) all.push_back(sandbox::make_namespaces_backend());
    if (sandbox::landlock_abi() > 0) all.push_back(sandbox::make_landlock_backend());
    return all;
  }
};
FOR_THIS_USER(NamedServers);

TEST_P(NamedServers, ANameThatOnlyDnsKnowsLeadsToItsServer) {
  start_server();
  const auto number = static_cast<std::uint16_t>(std::stoi(port));
  for (const auto& backend : backends()) {
    EXPECT_EQ(output_of(*backend, {"cache.invalid", number, {"127.0.0.1"}},
                        "redis-cli -h cache.invalid -p " + port + " ping"),
              "PONG\n")
        << backend->name();
  }
}

TEST_P(NamedServers, AnotherMachinesPortIsReachedByNameOrAddress) {
  const auto ip = os::outer_ip();
  if (!ip) GTEST_SKIP() << "needs a network card";
  for (const auto& backend : backends()) {
    for (const std::string& host : {*ip, std::string("db.invalid")}) {
      const os::Listener listed = os::listen_at(SOCK_STREAM, *ip + ":0");
      const os::Listener next = os::listen_at(SOCK_STREAM, *ip + ":0");
      const auto port_of = [&](const os::Listener& one) {
        return one.address.substr(ip->size() + 1);
      };
      const auto call = [&](const os::Listener& one) {
        return "(: > /dev/tcp/" + host + "/" + port_of(one) + ") 2>/dev/null; echo $?; ";
      };
      EXPECT_EQ(
          output_of(*backend, {host, static_cast<std::uint16_t>(std::stoi(port_of(listed))), {*ip}},
                    call(listed) + call(next)),
          "0\n1\n")
          << backend->name() << " " << host;
      EXPECT_TRUE(eventually([&] { return was_called(listed.fd); }));
      EXPECT_FALSE(was_called(next.fd));
      EXPECT_NO_THROW(os::connect_to(SOCK_STREAM, next.address));
    }
  }
}

}  // namespace
}  // namespace verigate::testing
