#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class ConsoleOutput : public Workbench {
 protected:
  [[nodiscard]] Ran on_a_terminal(const std::string& command) const {
    return sh("TERM=xterm script -qec " + quote(command) + " /dev/null");
  }
};
FOR_ORDINARY_USER(ConsoleOutput);

TEST_P(ConsoleOutput, ATerminalGetsAChecksColoursAndNothingElse) {
  launch.env["MY_TOKEN"] = "fake-secret-value";
  write(
      "say",
      R"(printf '\033[2J\033]0;t\a\033[35mpurple\033[0m\nfake-\033[35msecret-value\033[0m\n\033[36mlast')");
  matrix("checks: {c: sh say}");
  EXPECT_THAT(on_a_terminal("verigate run"),
              AllOf(exits(0, "\033[35mpurple\033[0m"), exits(0, "\033[36mlast\033[0m"),
                    exits(0, "[REDACTED]"), Not(exits(0, "secret-value")), Not(exits(0, "[2J")),
                    Not(exits(0, "]0;"))));
  EXPECT_EQ(ok("cat .verigate/logs/c.log"), "purple\n[REDACTED]\nlast");
  EXPECT_THAT(ok("cat .verigate/junit.xml"), Not(HasSubstr("[35m")));
  EXPECT_THAT(on_a_terminal("NO_COLOR=1 verigate run"), Not(exits(0, "[35m")));
  EXPECT_THAT(ok("verigate run"), Not(HasSubstr("\033")));
}

TEST_P(ConsoleOutput, AQuietRunPrintsOnlyFailuresAndTheVerdict) {
  matrix("checks: {good: echo fine, bad: seq 100; false}");
  EXPECT_THAT(sh("verigate run -q --only good").text(),
              ::testing::MatchesRegex("PASSED  1 of 2 checks passed \\([^\n]*\n"));
  EXPECT_THAT(sh("verigate run --quiet"),
              AllOf(exits(1, "  99\n  100\n"), exits(1, "FAILED  1 of 2"), Not(exits(1, "good")),
                    Not(exits(1, "fine")), Not(exits(1, "50\n"))));
  EXPECT_EQ(ok("cat .verigate/logs/good.log"), "fine");
}

TEST_P(ConsoleOutput, AFailureEndsWithItsTestsAndACommandThatRerunsIt) {
  write("sub dir/r.xml",
        R"(<testsuite><testcase classname="k" name="adds"><failure message="1 is not 2"/></testcase>
                            <testcase name="fine"/></testsuite>)");
  write("sub dir/verigate.yml",
        "checks: {good: 'true', unit: {run: mkdir -p build; cp r.xml build, junit: build/r.xml}}");
  ok("git add -A");
  const Ran ran = sh("verigate run -C 'sub dir' --staged --timeout 1m --fail-fast | tee ../said");
  EXPECT_THAT(ran.out, HasSubstr("Failed tests of unit:\n  k > adds\n    1 is not 2\n"));
  EXPECT_THAT(
      sh("eval \"$(sed -n 's/^To rerun unit: //p' ../said)\""),
      AllOf(exits(1, "1 check on"), exits(1, "the index"), exits(1, "1 of 2 tests failed")));
  launch.env["MY_TOKEN"] = "fake-secret-value";
  EXPECT_THAT(
      gate("false 'fake-secret-value'", "--allow-dirty"),
      AllOf(exits(1, "--only c --allow-dirty --check c 'false"), Not(exits(1, "secret-value"))));
}

TEST_P(ConsoleOutput, TooFewTestsSaysHowMany) {
  write("r.xml",
        R"(<testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuite>)");
  matrix("checks: {c: {run: mkdir -p build; cp r.xml build, junit: build/r.xml, min-tests: 2}}");
  EXPECT_THAT(sh("verigate run"),
              exits(1, "TooFewTests: 1 ran and 1 were skipped, and 'min-tests' is 2"));
  EXPECT_THAT(sh("sed -i 's|<skipped/>||' r.xml; verigate run --allow-dirty"), exits(0));
}

TEST_P(ConsoleOutput, APatternPassesItsVariablesAndCountsForReuse) {
  launch.env.insert({{"E2E_URL", "x"},
                     {"E2E_TOKEN", "fake-token"},
                     {"E2E_HEADER", "Authorization: Bearer fake0fake0fake0fake0"},
                     {"OTHER", "y"}});
  matrix("checks: {c: {run: env | grep -e E2E -e OTHER, pass-env: ['E2E_*']}}");
  EXPECT_EQ(ok("verigate run >&2; cat .verigate/logs/c.log"), "E2E_URL=x");
  EXPECT_THAT(ok("E2E_NEW=1 verigate run --reuse"), HasSubstr("the variable E2E_NEW"));
}

}  // namespace
}  // namespace verigate::testing
