#include "tests/support/backends.hpp"

namespace verigate::testing {
namespace {

using receipts::Reason;
using receipts::Status;

/// `retries` and `allow-failure`, in a worktree, in a checkout and in a view of one.
class SecondChances : public EveryBackend {
 protected:
  /// Passes on that try. It counts in an ignored folder, and demands a fresh /tmp.
  static std::string passes_on(int number) {
    return "run: 'mkdir $TMPDIR/fresh; mkdir -p build; echo >> build/n; n=$(wc -l < build/n); echo "
           "try $n; "
           "test $n = " +
           std::to_string(number) + "'";
  }

  /// For each kind of run, with `INPUTS` in the matrix replaced to suit.
  void in_each_kind(const std::string& text,
                    const std::function<void(const std::string&)>& test) const {
    for (const auto& [inputs, flags] :
         {std::pair("", ""), {"", " --clean"}, {", inputs: a.txt", ""}}) {
      SCOPED_TRACE(std::string(inputs) + flags);
      std::string own = text;
      own.replace(own.find("INPUTS"), sizeof "INPUTS" - 1, inputs);
      ok("rm -rf build");
      matrix(own);
      test(flags);
    }
  }

  void expect_valid_junit() const {
    if (const char* schema = getenv("VERIGATE_JUNIT_XSD")) {
      write("../junit.xsd", read_file(schema));
      ok("xmllint --noout .verigate/junit.xml --schema ../junit.xsd");
    }
  }
};
FOR_ORDINARY_USER(SecondChances);

TEST_P(SecondChances, ALatePassIsFlakyWhereverItIsTold) {
  in_each_kind(
      "checks: {c: {" + passes_on(3) + ", retries: 4INPUTS}}", [&](const std::string& flags) {
        EXPECT_THAT(sh("verigate run" + flags), AllOf(exits(0, "1 of 1 check passed; flaky: c"),
                                                      exits(0, "it passed on try 3")));
        // A pass that is reused keeps all that.
        EXPECT_THAT(sh("verigate run --reuse" + flags),
                    AllOf(exits(0, "flaky: c"), Not(exits(0, "==>"))));
        EXPECT_EQ(record().checks.at(0).attempts, 3);
        EXPECT_EQ(ok("cd .verigate/logs; cat c.try-1.log c.try-2.log c.log"),
                  "try 1\ntry 2\ntry 3");
        EXPECT_THAT(sh("verigate verify"), exits(0, "so flaky: c"));
        EXPECT_EQ(ok("xmllint --xpath 'count(//testcase/flakyFailure)' .verigate/junit.xml"), "2");
        expect_valid_junit();
      });
  EXPECT_THAT(ok("verigate verify --json | tr -d ' \n'"), HasSubstr(R"("flaky":["c"])"));
  EXPECT_THAT(sh("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=$BENCH/summary verigate run"),
              exits(0, "::warning title=verigate%3A c::passed: flaky"));
  EXPECT_THAT(ok("cat ../summary"), AllOf(HasSubstr("flaky"), HasSubstr("try 1")));
}

TEST_P(SecondChances, TriesRunOutAndLeaveNoLogsToALaterRun) {
  matrix("checks: {c: {" + passes_on(3) + ", retries: 1}}");
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "rm -rf build; gate run"), exits(1, "exit 1; tried 2 times"));
    expect_valid_junit();
    EXPECT_THAT(sh(gate + "gate run"), AllOf(exits(0), Not(exits(0, "flaky"))));
    EXPECT_EQ(ok("ls .verigate/logs"), "c.log");
  }
}

TEST_P(SecondChances, EachTryHasItsOwnServicesAndTime) {
  matrix(R"(services: {s: {run: 'echo up; touch /tmp/up; sleep 60', ready: test -e /tmp/up}}
setup: {step: {run: 'rmdir build || ! mkdir build', retries: 1}}
checks: {c: {run: 'rmdir build || { mkdir build; sleep 60; }', timeout: 1s, retries: 1, services: s}})");
  EXPECT_THAT(sh("verigate run --setup"), exits(0, "flaky: setup.step, c"));
  EXPECT_EQ(earlier_attempts_of(record().checks.at(0)).size(), 1);
  EXPECT_EQ(ok("cat .verigate/logs/c.try-1.s.log .verigate/logs/c.s.log"), "up\nup");
  EXPECT_THAT(sh("verigate show; ls .verigate/logs/setup.step.try-1.log"),
              exits(0, "c.try-1: timeout"));
}

TEST_P(SecondChances, WhatAnEarlierTryDidStaysInTheRecord) {
  matrix(R"(checks:
  c: {run: 'test -d build || { mkdir build; echo x > a.txt; git stash; git stash drop; false; }', retries: 1})");
  EXPECT_THAT(sh("verigate run"), exits(0, "touched a.txt"));
  EXPECT_THAT(sh("verigate verify --commit HEAD"), exits(1, "made git switch, stash or reset"));
}

TEST_P(SecondChances, AChangeToTheWorkspaceGetsNeither) {
  in_each_kind(
      "checks: {c: {run: 'echo x >> a.txt; false', retries: 3, allow-failure: trueINPUTS}}",
      [&](const std::string& flags) {
        EXPECT_THAT(sh("verigate run" + flags), AllOf(exits(3), Not(exits(3, "allowed to"))));
        EXPECT_EQ(record().checks.at(0).attempts, 1);
        ok("git checkout a.txt");
      });
  matrix(
      "checks: {c: {run: 'mkdir build || exit 0; false', deny-write: build, retries: 1, "
      "allow-failure: true}}");
  EXPECT_THAT(sh("verigate run"), exits(1, "FAILED"));
  EXPECT_EQ(record().checks.at(0).attempts, 1);
}

TEST_P(SecondChances, AnAllowedFailureIsNamedWhereverThePassIs) {
  in_each_kind(
      "checks: {soft: {run: echo no; false, allow-failure: trueINPUTS}, c: 'true'}",
      [&](const std::string& flags) {
        for (const std::string more : {" --fail-fast", " --reuse", " --quiet"})
          EXPECT_THAT(sh("verigate run" + flags + more), exits(0, "; allowed to fail: soft"));
        EXPECT_EQ(record().checks.at(0).status, Status::kFailed);
        EXPECT_THAT(sh("verigate verify"),
                    AllOf(exits(0, "ACCEPTED  c passed"), exits(0, "allowed to fail: soft")));
        EXPECT_THAT(ok("grep '<failure' .verigate/junit.xml"), HasSubstr("allowed to fail"));
      });
  EXPECT_THAT(ok("verigate verify --json | tr -d ' \n'"),
              HasSubstr(R"("allowed_failures":["soft"])"));
  EXPECT_THAT(sh("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=$BENCH/summary verigate run --only soft"),
              AllOf(exits(0, "::warning"), Not(exits(0, "::error"))));
  EXPECT_THAT(ok("cat ../summary"), HasSubstr("allowed to fail"));
  EXPECT_THAT(sh("verigate verify"), exits(1, "checks not covered: c"));
}

TEST_P(SecondChances, WhatNeedsAnAllowedFailureHasNotPassed) {
  const std::string soft =
      "checks: {soft: {run: 'false', allow-failure: trueINPUTS}, c: {run: 'true', needs: soft";
  in_each_kind(soft + "}}", [&](const std::string& flags) {
    EXPECT_THAT(sh("verigate run" + flags),
                exits(1, "did not run, for need of one that failed: c"));
    EXPECT_EQ(record().checks.at(1).reason, Reason::kPrerequisiteFailed);
    EXPECT_THAT(sh("verigate verify"), exits(1, "failed run"));
    ok("grep -F '(the run)' .verigate/junit.xml");
  });
  in_each_kind(soft + ", allow-failure: true}}", [&](const std::string& flags) {
    EXPECT_THAT(sh("verigate run" + flags),
                exits(0, "0 of 2 checks passed; allowed to fail: soft, c"));
    EXPECT_THAT(sh("verigate verify"), exits(0, "no check passed"));
  });
}

}  // namespace
}  // namespace verigate::testing
