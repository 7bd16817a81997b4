#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class StopHook : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    marks = bench.path() / "marks";
    ok("mkdir ../marks; touch ../marks/runs");
    matrix("checks: {c: {run: 'echo >> " + marks +
           "/runs; cat a.txt; grep -q one a.txt', writable: " + marks + "}}");
  }

  [[nodiscard]] Ran stop(const std::string& script = "true", const std::string& flags = "") const {
    Ran ran = sh(
        script +
        R"(; echo '{"hook_event_name": "Stop", "stop_hook_active": true}' | verigate hook stop )" +
        flags);
    EXPECT_EQ(ran.out, "");
    EXPECT_LE(ran.err.size(), 4000);
    return ran;
  }
  [[nodiscard]] int runs() const { return std::stoi(ok("wc -l < ../marks/runs")); }

  std::string marks;
};
FOR_ORDINARY_USER(StopHook);

TEST_P(StopHook, LetsOnlyPassingFilesThroughAndRunsNothingTwice) {
  EXPECT_THAT(stop("verigate run >&2"), exits(0));
  EXPECT_EQ(runs(), 1);
  EXPECT_THAT(stop("echo broken > a.txt"),
              AllOf(exits(2, "c: failed, exit 1\n  broken\n"),
                    exits(2, "verigate run --only c --matrix-from HEAD --allow-dirty")));
  EXPECT_THAT(stop("echo one more > a.txt"), exits(0));
  EXPECT_THAT(stop("cd src"), exits(0));
  EXPECT_EQ(runs(), 3);
}

TEST_P(StopHook, NorAnAllowedFailureThatHasInputs) {
  matrix("checks: {a: {run: 'echo >> " + marks + "/runs; false', writable: " + marks +
         ", allow-failure: true}, b: {run: grep one a.txt, inputs: a.txt}}");
  EXPECT_THAT(stop(), exits(0, "allowed to fail: a"));
  EXPECT_THAT(stop(), exits(0, "allowed to fail: a"));
  EXPECT_EQ(runs(), 1);
  EXPECT_THAT(stop("echo broken > a.txt"), exits(2, "failed: b"));
}

TEST_P(StopHook, GivesUpAfterThreeRefusalsOfTheSameFiles) {
  std::string statuses;
  for (const char* step : {"echo 1 > a.txt", "true", "echo 2 > a.txt", "true", "true", "true",
                           "true", "echo one > a.txt", "echo 2 > a.txt"})
    statuses += std::to_string(stop(step).status);
  EXPECT_EQ(statuses, "222221102");
  for (const char* text : {"checks: {c: date +%N >> a.txt}", "checks: ["}) {
    matrix(text);
    statuses.clear();
    for (int i = 0; i < 4; ++i) statuses += std::to_string(stop().status);
    EXPECT_EQ(statuses, "2221") << text;
  }
}

TEST_P(StopHook, TheGatesOwnFaultsBlockToo) {
  EXPECT_THAT(stop("true", "--matrix-from nowhere"), exits(2, "no commit 'nowhere'"));
  EXPECT_THAT(stop("echo 1 > x; export VERIGATE_LANDLOCK_ABI=0", "--sandbox landlock"),
              exits(2, "sandbox"));
  EXPECT_THAT(stop("echo 2 > x; rm -rf .verigate; touch .verigate"),
              exits(2, "cannot write results"));
  EXPECT_THAT(stop("rm .verigate; rm -rf .git"), exits(2, "no git repository"));
  // With nowhere to count, it goes by the host's word that it has refused before.
  EXPECT_THAT(sh("XDG_STATE_HOME=/dev/null/x verigate hook stop < /dev/null"), exits(2));
  EXPECT_THAT(stop("export XDG_STATE_HOME=/dev/null/x"), exits(1));
}

TEST_P(StopHook, AWeakenedMatrixIsNoWayOut) {
  ok("git init -q --bare ../server; git remote add origin ../server; git push -qu origin main");
  const std::string weaken = "echo \"checks: {c: 'true'}\" > verigate.yml";
  EXPECT_THAT(stop("echo broken > a.txt; " + weaken),
              AllOf(exits(2, "changes the check 'c'"), exits(2, "broken")));
  EXPECT_THAT(stop("git commit -qam x"), exits(2, "--matrix-from refs/remotes/origin/main"));
  EXPECT_THAT(stop("echo one > a.txt"), exits(2, "changes the check 'c'"));
  EXPECT_THAT(stop("git checkout -qb other --track main; touch other"),
              exits(2, "changes the check 'c'"));
  EXPECT_THAT(stop("git checkout -q main; rm other verigate.yml"), exits(2, "is gone"));
  EXPECT_THAT(stop("echo 'checks: [' > verigate.yml"), exits(2, "verigate.yml:"));
  EXPECT_THAT(stop("git checkout -q origin/main .; sed -i 's/^checks: {/&more: x, /' verigate.yml"),
              exits(0));
  // The upstream's own changes are not the agent's doing.
  ok("git reset -q --hard origin/main; sed -i 's/^checks: {/&more: pwd, /' verigate.yml; git "
     "commit -qam x; "
     "git push -q; git reset -q --hard HEAD~");
  EXPECT_THAT(stop(),
              AllOf(exits(0, "2 of 2 checks passed"), exits(0, "commits that this branch lacks")));
}

TEST_P(StopHook, WithNoRemoteUpstreamTakesTheLatestPublishedMatrix) {
  ok("git init -q --bare ../server; git remote add origin ../server; git branch old");
  matrix("checks: {strict: grep -q two a.txt}");
  ok("git checkout -q old; git commit -q --allow-empty -m x; git push -q origin old main");
  for (const char* history :
       {"git checkout -qb a main; git branch -qu old",
        "git checkout -qb b main; git merge -q --no-edit old",
        "git checkout -qb c old; git commit -q --allow-empty -m x; git merge -q --no-edit main"})
    EXPECT_THAT(stop(history), exits(2, "strict: failed")) << history;
}

TEST_P(StopHook, TheReasonIsShortAndLeavesNoCheckOut) {
  std::string text = "checks:\n";
  for (char name = 'a'; name < 'a' + 16; ++name)
    text += std::string("  ") + name + ": {run: 'seq -f %300g 99; echo last of " + name +
            "; false', fix: x}\n";
  matrix(text);
  const Ran ran = stop();
  for (char name = 'a'; name < 'a' + 16; ++name)
    EXPECT_THAT(ran, exits(2, std::string("last of ") + name));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("verigate fix"), ::testing::EndsWith("--allow-dirty\n")));
}

TEST_P(StopHook, DoesNotWaitForAnInputThatStaysOpen) {
  EXPECT_THAT(sh("mkfifo ../open; verigate hook stop <> ../open"), exits(0));
}

}  // namespace
}  // namespace verigate::testing
