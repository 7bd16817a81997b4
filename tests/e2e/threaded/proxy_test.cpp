#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// Each run is in a network namespace of its own, where the names under .test lead to one server.
class Proxy : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    if (sh("hash curl python3 ip").status != 0) GTEST_SKIP() << "needs curl, python3 and ip";
    write("../servers.py", read_file(SOURCE_FOLDER "/tests/support/servers.py"));
    write("../hosts",
          "127.0.0.1 localhost\n127.0.0.2 mirror.test files.mirror.test bad.mirror.test "
          "other.test\n");
    write("../site/file", "served\n");
    network(
        "allow: [mirror.test, '*.mirror.test'], deny: bad.mirror.test, allow-private: "
        "127.0.0.2/32");
  }

  void network(const std::string& settings) const {
    matrix("profile: filtered\napprove: true\nnetwork: {" + settings + "}\nchecks: {c: x}");
  }

  [[nodiscard]] Ran online(const std::string& script) const {
    return sh("unshare -Urnm sh -ec " +
              quote("ip link set lo up; mount --bind ../hosts /etc/hosts; exec python3 "
                    "../servers.py $BENCH/site bash -ec " +
                    quote(script)));
  }
  [[nodiscard]] Ran filtered(const std::string& command) const {
    return online("verigate run --check c " + quote(command));
  }
};
FOR_ORDINARY_USER(Proxy);

TEST_P(Proxy, HttpConnectAndSocksReachAnAllowedHost) {
  EXPECT_THAT(filtered("curl -fsS mirror.test:8000/file; curl -fsSp files.mirror.test:8000/file; "
                       "test $ALL_PROXY = $HTTPS_PROXY; curl -fsS -x "
                       "socks5h://${ALL_PROXY#http://} mirror.test:8000/file\n"
                       "head -c 3000000 /dev/zero | curl -fsS --data-binary @- mirror.test:8000"),
              exits(0, "served\nserved\nserved\n3000000"));
  EXPECT_THAT(record().checks[0].network->allowed,
              ElementsAre("mirror.test:8000", "files.mirror.test:8000"));
  EXPECT_FALSE(record().sandbox.guarantees.at("no_network"));
  EXPECT_THAT(sh("verigate verify --check c x"),
              AllOf(exits(1, "another matrix"), Not(exits(1, "no sandbox"))));
}

TEST_P(Proxy, EverythingElseIsRefusedExplainedAndRecorded) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"other.test:8000", "other.test:8000", "List it under"},
      {"-p bad.mirror.test:8000", "bad.mirror.test:8000", "deny"},
      {"-x socks5h://${ALL_PROXY#http://} other.test:8000", "other.test:8000", "List it under"}};
  for (const auto& [arguments, host, hint] : cases) {
    EXPECT_THAT(filtered("curl -fsS " + arguments + "/file"), exits(1, hint));
    EXPECT_THAT(record().checks[0].network->denied, ElementsAre(host));
  }
  const std::string direct = "curl -fsS --noproxy '*' mirror.test:8000/file";
  EXPECT_THAT(filtered(direct), exits(1, "the only way out is the proxy"));
  network("allow: '*'");
  EXPECT_THAT(filtered("curl -fsS mirror.test:8000/file"), exits(1, "allow-private"));
  EXPECT_FALSE(fs::exists(bench.path() / "site/log"));
  EXPECT_THAT(online(direct + "; curl -fsS other.test:8000/file"), exits(0, "served\nserved"));
}

TEST_P(Proxy, GitAndNpm) {
  ok("git clone -q --bare . ../site/repo.git; git -C ../site/repo.git update-server-info");
  EXPECT_THAT(filtered("git clone -q http://mirror.test:8000/repo.git /tmp/r; cat /tmp/r/a.txt"),
              exits(0, "\none"));
  if (!has_program("npm")) GTEST_SKIP() << "needs npm";
  write("../package/package.json", R"({"name": "tiny", "version": "1.0.0"})");
  write("../site/tiny", R"({"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
      {"name": "tiny", "version": "1.0.0", "dist": {"tarball": "http://mirror.test:8000/tiny.tgz"}}}})");
  ok("tar -C .. -czf ../site/tiny.tgz package");
  EXPECT_THAT(filtered("cd /tmp; npm install --no-audit --registry http://mirror.test:8000 tiny; "
                       "ls node_modules/tiny"),
              exits(0, "package.json"));
}

TEST_P(Proxy, AnUpstreamProxyGetsOnlyWhatIsAllowed) {
  network("allow: mirror.test, allow-private: 127.0.0.2/32, proxy: env");
  launch.env["HTTPS_PROXY"] = "http://me:fake@127.0.0.2:8000";
  EXPECT_THAT(filtered("curl -fsS mirror.test/a; curl -fsSp mirror.test:1/file; ! curl -fs "
                       "other.test/b; ! env | grep fake"),
              exits(0, "by upstream\nserved"));
  EXPECT_EQ(ok("cat ../site/log"),
            "GET http://mirror.test/a HTTP/1.1 Basic bWU6ZmFrZQ==\nCONNECT mirror.test:1 HTTP/1.1 "
            "Basic bWU6ZmFrZQ==\nGET /file HTTP/1.1 ");
}

TEST_P(Proxy, AnUnusableUpstreamIsRefusedBeforeAnyCheck) {
  network("allow: mirror.test, proxy: env");
  launch.env["HTTPS_PROXY"] = "https://127.0.0.2:8000";
  EXPECT_THAT(filtered("true"), exits(2, "not an http:// URL"));
}

TEST_P(Proxy, TwoHundredConnectionsAndAGigabyteFitInBoundedMemory) {
  const std::string load =
      "curl -fsS -Z --parallel-immediate --parallel-max 200 'mirror.test:8000/crowd[1-200]' "
      "2>/dev/null | grep -c together\n"
      "curl -fsS mirror.test:8000/gigabyte | wc -c; sleep 200";
  const Ran ran =
      online("verigate run --check c " + quote(load) +
             " > ../log & until grep -qx '1000000000\\|FAILED.*' ../log; do sleep 0.1; done\n"
             "awk '/VmHWM/ { print $2 }' /proc/$!/status; kill $!; wait; cat ../log");
  ASSERT_THAT(ran, exits(0, "\n200\n1000000000"));
  // A sanitizer takes memory of its own.
  EXPECT_LT(std::stoi(ran.out), SANITIZED ? 600'000 : 80'000);
}

TEST_P(Proxy, BadRequestsAreRefusedAndAnIdleOneDoesNotHoldTheRun) {
  EXPECT_THAT(
      filtered(
          R"(ask() { exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf "$@" >&3; head -c 12 <&3; echo; }
      exec 4<>/dev/tcp/127.0.0.1/${http_proxy##*:}
      ask 'GET /file HTTP/1.1\r\n\r\n'; ask 'CONNECT mirror.test@other.test:8000 HTTP/1.1\r\n\r\n'; ask 'GET http://mirror.test/ HTTP/1.1\r\nA: %065500d' 0)"),
      exits(0, "HTTP/1.1 400\nHTTP/1.1 400\nHTTP/1.1 400"));
}

TEST_P(Proxy, OnlyTheRightProfileAndBackendGiveIt) {
  for (const char* backend : {"--sandbox landlock", "--sandbox none"})
    EXPECT_THAT(gate("true", backend), exits(4, "cannot confine traffic to the proxy"));
  EXPECT_THAT(gate("true", "--profile ci"), exits(2, "asks for more network"));
  network("mode: allowed");
  EXPECT_THAT(gate("true"), exits(2, "set 'profile: development'"));
  network("mode: blocked");
  EXPECT_EQ(inside("echo ${http_proxy:-none}"), "none");
}

}  // namespace
}  // namespace verigate::testing
