#include <csignal>

#include "tests/support/backends.hpp"

namespace verigate::testing {
namespace {

using receipts::Fate;
using receipts::Reason;

class Services : public EveryBackend {
 protected:
  /// Commits a matrix in which PORT is `port`, MARK is `mark`, and REDIS is a server on that port.
  void services(std::string text) const {
    for (const auto& [name, value] :
         {std::pair<std::string, std::string>{"REDIS", "exec redis-server --port PORT --save ''"},
          {"PORT", port},
          {"MARK", mark}}) {
      for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
        text.replace(at, name.size(), value);
    }
    matrix(text);
  }

  [[nodiscard]] receipts::ServiceRecord service(std::size_t number = 0) const {
    return record()
        .checks.at(0)
        .services.value_or(std::vector<receipts::ServiceRecord>())
        .at(number);
  }

  void expect_nothing_left() const {
    EXPECT_THAT(sh("pgrep -f '^sleep " + mark + "'"), exits(1));
    EXPECT_EQ(ok("attempt tcp " + port), "ECONNREFUSED");
    EXPECT_EQ(ok("git status --porcelain"), "");
  }

  void expect_failure(const std::string& gate, Fate fate, const std::string& words) const {
    SCOPED_TRACE(gate);
    EXPECT_THAT(sh(gate + "gate run"), AllOf(exits(1, words), exits(1, "ServiceFailed")));
    EXPECT_EQ(record().checks.at(0).reason, Reason::kServiceFailed);
    EXPECT_EQ(service().status, fate);
    EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr("ServiceFailed"));
    EXPECT_THAT(sh("verigate verify"), exits(1));
    expect_nothing_left();
  }

  std::string port = free_port();
  /// Seconds of sleep by which to know this test's processes.
  std::string mark = "1000." + port;
};
FOR_BOTH_USERS(Services);

TEST_P(Services, PostgresAndRedisServeACheck) {
  launch.env["PATH"].insert(0, ok("ls -d /usr/lib/postgresql/*/bin | tail -1") + ":");
  const std::string second = free_port();
  services(R"(
env: {PGHOST: 127.0.0.1, PGUSER: postgres, DB: )" +
           second +
           R"(}
services:
  db:
    run: |
      initdb --no-sync -A trust -U postgres -D "$TMPDIR/db"
      postgres -D "$TMPDIR/db" -k "$TMPDIR" -p $DB -c fsync=off -c dynamic_shared_memory_type=mmap
    ready: pg_isready -p $DB
    ready-timeout: 10m
    non-root: true
  cache: {run: "REDIS", ready: PORT}
checks:
  a:
    services: [db, cache]
    run: |
      psql -p $DB -qc 'create table t as select 6 * 7'
      redis-cli -p PORT set k $(psql -p $DB -h "$TMPDIR" -Atc 'table t')
      echo got $(redis-cli -p PORT get k)
      echo "$TMPDIR/db" > build/place)");
  ok("mkdir build");
  for (const std::string& gate : gates()) {
    SCOPED_TRACE(gate);
    EXPECT_THAT(sh(gate + "gate run && verigate verify"), exits(0, "got 42"));
    EXPECT_THAT(ok("cat .verigate/logs/a.db.log"), HasSubstr("database system is shut down"));
    EXPECT_EQ(service(1).log.hex(), ok("sha256sum < .verigate/logs/a.cache.log | cut -c-64"));
    EXPECT_EQ(service().status, Fate::kStopped);
    EXPECT_THAT(sh("test -e $(cat build/place)"), exits(1));
    EXPECT_EQ(ok("attempt tcp " + second), "ECONNREFUSED");
    expect_nothing_left();
  }
}

TEST_P(Services, EachCheckGetsFreshOnesAndOthersGetNone) {
  services(R"(
services: {cache: {run: "REDIS", ready: PORT}}
checks:
  a: {run: 'test $(redis-cli -p PORT incr n) = 1', services: cache}
  b: {run: 'test $(redis-cli -p PORT incr n) = 1', services: cache}
  c: test $(attempt tcp PORT) = ECONNREFUSED)");
  for (const std::string& gate : gates()) EXPECT_THAT(sh(gate + "gate run"), exits(0)) << gate;
  EXPECT_EQ(ok("ls .verigate/logs | xargs"), "a.cache.log a.log b.cache.log b.log c.log");
  EXPECT_THAT(sh("sed -i 's/= 1/= 2/' verigate.yml; verigate run --allow-dirty"),
              exits(1, "logs/b.cache.log"));
  ok("verigate run --allow-dirty --only c");
  EXPECT_EQ(ok("ls .verigate/logs | xargs"), "c.log");
}

TEST_P(Services, TheyStartInOrderWithTheirOwnFolderAndVariables) {
  services(R"(
env: {A: check, B: check}
services:
  second: {run: 'cat "$TMPDIR/1" > "$TMPDIR/2"; exec sleep MARK', ready: 'test -s "$TMPDIR/2"'}
  first:
    run: 'sleep 0.2; echo $A $B $(ls) $(basename $PWD) > "$TMPDIR/1"; exec sleep MARK'
    ready: 'test -s "$TMPDIR/1" && test $B = own'
    cwd: src
    env: {B: own}
checks: {a: {run: 'cat "$TMPDIR/2"; echo then $B', services: [first, second]}})");
  for (const std::string& gate : gates()) {
    for (const char* command : {"gate run", "gate run --clean"})
      EXPECT_THAT(sh(gate + command), exits(0, "check own b.txt src\nthen check\n")) << gate;
  }
  expect_nothing_left();
}

TEST_P(Services, OneThatIsNeverReadyFailsTheCheckUnrun) {
  services(R"(
services: {s: {run: 'echo warming up; sleep MARK', ready: PORT, ready-timeout: 1s}}
checks: {a: {run: touch ran, services: s}})");
  for (const std::string& gate : gates()) {
    expect_failure(gate, Fate::kNeverReady, "did not listen on port " + port + " within 1.0s");
    EXPECT_THAT(ok("cat .verigate/logs/a.log"), HasSubstr("| warming up"));
  }
  services(R"(
services: {s: {run: sleep MARK, ready: 'echo not yet; false', ready-timeout: 2s}}
checks: {a: {run: touch ran, services: s}})");
  expect_failure(gates().front(), Fate::kNeverReady, "| not yet");
  services(R"(
services: {s: {run: sleep MARK, ready: sleep MARK, ready-timeout: 200ms}}
checks: {a: {run: touch ran, services: s}})");
  expect_failure(gates().front(), Fate::kNeverReady, "its 'ready' command did not succeed");
}

TEST_P(Services, OneThatEndsStopsTheCheck) {
  services(R"(
services: {s: 'until test -e "$TMPDIR/go"; do sleep 0.02; done; seq 30; kill -SEGV $$'}
checks: {a: {run: 'touch "$TMPDIR/go"; sleep MARK', services: s}})");
  for (const std::string& gate : gates()) {
    expect_failure(gate, Fate::kEndedEarly, "log:\nverigate:   | 21\n");
    EXPECT_EQ(service().signal, SIGSEGV);
  }
  services(R"(
services: {s: {run: "REDIS --daemonize yes", ready: 'false'}}
checks: {a: {run: 'true', services: s}})");
  expect_failure(gates().back(), Fate::kEndedEarly, "in the foreground");
  services("services: {s: [absent]}\nchecks: {a: {run: ['true'], services: s}}");
  for (const std::string& gate : gates())
    expect_failure(gate, Fate::kEndedEarly, "'absent' is not on PATH");
}

TEST_P(Services, ACheckThatOutlivesItsServiceDoesNotPass) {
  services(R"(
services: {s: {run: 'echo $$ > "$TMPDIR/pid"; exec sleep MARK', ready: 'test -s "$TMPDIR/pid"'}}
checks: {a: {run: 'kill -KILL $(cat "$TMPDIR/pid")', services: s}})");
  for (const std::string& gate : gates()) expect_failure(gate, Fate::kEndedEarly, "SIGKILL");
}

TEST_P(Services, OneThatIgnoresSigtermIsKilled) {
  services(R"(
services: {s: {run: "trap '' TERM; echo deaf; touch $TMPDIR/up; setsid sleep MARK & sleep MARK", ready: test -e $TMPDIR/up}}
checks: {a: {run: 'true', services: s}})");
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "gate run"),
                AllOf(exits(0, "service 's' ignored SIGTERM and was killed"), exits(0, "| deaf")));
    EXPECT_EQ(service().status, Fate::kKilled);
    expect_nothing_left();
  }
}

TEST_P(Services, AServerInASessionOfItsOwnHasItsGraceToo) {
  write("server.sh",
        "trap 'sleep 0.3; echo saved; exit' TERM; touch $TMPDIR/up; sleep " + mark + " & wait");
  services(
      "services: {s: {run: setsid sh server.sh & sleep MARK, ready: test -e $TMPDIR/up}}\nchecks: "
      "{a: {run: 'true', services: s}}");
  for (const std::string& gate : gates())
    EXPECT_THAT(sh(gate + "gate run && cat .verigate/logs/a.s.log"), exits(0, "saved")) << gate;
}

TEST_P(Services, ALongAnswerToReadyShowsNoPartOfASecret) {
  services(R"(
env: {DB_PASSWORD: fake-c4f3b2a1-of-the-test}
services: {s: {run: sleep MARK, ready: 'echo first; printf %4080s; echo $DB_PASSWORD; false', ready-timeout: 1s}}
checks: {a: {run: 'true', services: s}})");
  EXPECT_THAT(sh("verigate run"), exits(1, "| first\nverigate: its log is empty"));
}

TEST_P(Services, ALogIsRedactedAndCapped) {
  services(R"(
limits: {output: 16K}
services:
  s:
    run: 'echo "$DB_PASSWORD"; yes chatter | head -c 3000000 || :; echo "last $DB_PASSWORD"; exit 3'
    ready: 'false'
    env: {DB_PASSWORD: fake-c4f3b2a1-of-the-test}
checks: {a: {run: 'true', services: s}})");
  expect_failure(gates().front(), Fate::kEndedEarly, "(exit 3)");
  EXPECT_TRUE(service().output_truncated);
  EXPECT_GT(service().output_bytes, 3'000'000);
  EXPECT_LE(fs::file_size(repo / ".verigate/logs/a.s.log"), 16384U);
  EXPECT_THAT(ok("tail -1 .verigate/logs/a.s.log"), HasSubstr("last "));
  EXPECT_THAT(sh("grep -r c4f3b2a1 .verigate"), exits(1));

  services("services: {s: yes}\nchecks: {a: {run: sleep 0.2, services: s}}");
  EXPECT_THAT(sh("verigate run"), exits(0));
}

TEST_P(Services, TheHostsServerNeverStandsInForOne) {
  const Listener host = listen_on_loopback(SOCK_STREAM);
  port = host.address;
  for (const std::string ready : {"PORT", "redis-cli -p PORT ping"}) {
    services("services: {s: {run: \"REDIS --bind 127.0.0.1\", ready: " + ready +
             "}}\nchecks: {a: {run: redis-cli -p PORT ping, services: s}}");
    for (const std::string& gate : gates()) {
      const bool shares_ports = gate.find("landlock") != std::string::npos;
      EXPECT_THAT(sh(gate + "gate run"), shares_ports
                                             ? exits(1, "another program listens on port " + port)
                                             : exits(0, "PONG"));
      EXPECT_EQ(service().status, shares_ports ? Fate::kPortTaken : Fate::kStopped);
    }
  }
  EXPECT_FALSE(was_called(host.fd));
  EXPECT_EQ(ok("attempt tcp " + port), "ok");
}

TEST_P(Services, NorDoesItForACheckThatHasTheHostsNetwork) {
  services(R"(
profile: development
services: {s: {run: "sleep 0.3; REDIS", ready: 'test $(attempt tcp PORT) = ok'}}
checks: {a: {run: 'true', services: s}})");
  std::vector<std::string> all = gates();
  all.emplace_back(R"(gate() { verigate "$1" --sandbox none; }; )");
  for (const std::string& gate : all) EXPECT_THAT(sh(gate + "gate run"), exits(0)) << gate;
  const Listener host = listen_on_loopback(SOCK_STREAM);
  commit("sed -i s/" + port + "/" + host.address + "/g verigate.yml");
  for (const std::string& gate : all)
    expect_failure(gate, Fate::kPortTaken, "succeeded before the service was started");
}

TEST_P(Services, TheTimeoutIsTheChecksAloneAndLimitsAreShared) {
  services(R"(
services: {s: {run: 'sleep 1.5; touch "$TMPDIR/up"; sleep MARK', ready: 'test -e "$TMPDIR/up"'}}
checks:
  a: {run: [sleep, '0'], services: s, timeout: 1s}
  b: {run: sleep MARK, services: s, timeout: 200ms})");
  EXPECT_THAT(sh("verigate run"), exits(1));
  EXPECT_EQ(record().checks.at(0).reason, std::nullopt);
  EXPECT_EQ(record().checks.at(1).reason, Reason::kTimedOut);
  services(R"(
services: {s: {run: 'while :; do :; done', ready: PORT}}
checks: {a: {run: 'true', services: s, limits: {cpu: 200ms}}})");
  EXPECT_THAT(sh("verigate run"), exits(1));
  EXPECT_EQ(record().checks.at(0).limit, "cpu");
  expect_nothing_left();
}

TEST_P(Services, AnInterruptOrAKillWhileOneStartsLeavesNothing) {
  services(
      "services: {s: {run: sleep MARK, ready: PORT}}\nchecks: {a: {run: 'true', services: s}}");
  const auto sleeps = [&] { return sh("pgrep -f '^sleep " + mark + "'").status == 0; };
  for (const int signal : {SIGINT, SIGKILL}) {
    Process run("exec verigate run", launch);
    ASSERT_TRUE(eventually(sleeps));
    run.signal(signal);
    EXPECT_EQ(run.wait().status, 128 + signal);
    EXPECT_TRUE(signal == SIGINT ? !sleeps() : eventually([&] { return !sleeps(); }));
  }
}

TEST_P(Services, AServiceIsConfinedAndWatchedAsItsCheckIs) {
  const Listener host = listen_on_loopback(SOCK_STREAM);
  services(R"(
services:
  s:
    run: |
      trap 'echo late >> a.txt; exit' TERM
      echo $(attempt tcp )" +
           host.address + R"() $(attempt write /usr/planted) > "$TMPDIR/tried"
      sleep MARK & wait
    ready: test -s "$TMPDIR/tried"
checks: {a: {run: 'cat "$TMPDIR/tried"', services: s}})");
  for (const std::string& gate : gates()) {
    const Ran ran = sh(gate + "gate run");
    EXPECT_THAT(ran, exits(3)) << gate;
    EXPECT_THAT(ran.text(), ContainsRegex("ECONNREFUSED (EROFS|EACCES)"));
    EXPECT_THAT(changes(), ElementsAre("modified a.txt"));
    ok("git checkout -q a.txt");
  }
  EXPECT_FALSE(was_called(host.fd));
  EXPECT_EQ(ok("attempt tcp " + host.address), "ok");
}

TEST_P(Services, ExecStartsThem) {
  services(R"(
services: {cache: {run: "REDIS", ready: PORT}, broken: {run: 'echo no room; exit 9', ready: PORT}}
checks: {a: {run: 'false', services: cache}, b: {run: 'false', services: broken}})");
  for (const std::string& gate : gates()) {
    EXPECT_EQ(ok(gate + "echo ping | gate exec --as a -- redis-cli -p " + port), "PONG") << gate;
    EXPECT_THAT(sh(gate + "gate exec --as b -- true"), exits(125, "| no room"));
  }
  expect_nothing_left();
}

TEST_P(Services, NonRootIsAnOrdinaryUserWhoseFilesAreOurs) {
  services(R"(
services: {s: {run: 'id -u > "$TMPDIR/id"; exec sleep MARK', ready: 'test -s "$TMPDIR/id"'}}
checks:
  a:
    run: 'test $(id -u) != 0; id -un; git status; mkdir -p build/d; touch build/d/f; cp "$TMPDIR/id" build'
    services: s
    non-root: true)");
  std::vector<std::string> all = gates();
  all.emplace_back(R"(gate() { verigate "$1" --sandbox none; }; )");
  for (const std::string& gate : all) {
    EXPECT_THAT(sh(gate + "gate run"), exits(0)) << gate;
    EXPECT_EQ(ok("stat -c %u build build/d/f; cat build/id; rm -r build"),
              ok("id -u; id -u; id -u"));
  }
  services(R"(
services: {s: {run: "echo 'initdb: error: cannot be run as root'; false", ready: PORT}}
checks: {a: {run: 'true', services: s}})");
  EXPECT_THAT(sh("verigate run"), exits(1, "'non-root: true'"));
}

TEST_P(Services, NonRootCanUseAnotherUsersCheckoutAsRootCan) {
  if (GetParam() != User::kRoot) GTEST_SKIP() << "only root can give files away";
  matrix("checks: {a: {run: 'test $(id -u) != 0; git status; mkdir build', non-root: true}}");
  ok("chown -R 1234:1234 .; chmod 700 .");
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "gate run"), exits(0)) << gate;
    EXPECT_THAT(ok("stat -c %u build; rmdir build"), ::testing::AnyOf("0", "1234"));
  }
}

TEST_P(Services, TheirCommandsAreScreenedAndBound) {
  services(
      "rules: {'sleep *': forbidden}\nservices: {s: {run: yes, ready: sleep 1}}\n"
      "checks: {a: {run: 'true', services: s}}");
  EXPECT_THAT(sh("verigate validate"), exits(2, "the 'ready' command of service 's'"));
  services("services: {s: sleep MARK}\nchecks: {a: {run: 'true', services: s}}");
  ok("verigate run --reuse; rm -r .verigate");
  EXPECT_THAT(sh("verigate run --reuse && ls .verigate/logs"),
              AllOf(exits(0, "reusing"), exits(0, "a.s.log")));
}

}  // namespace
}  // namespace verigate::testing
