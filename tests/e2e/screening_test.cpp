#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

// The rules here are the matrix's own or mild ones, so a fault would run nothing harmful.

class Screening : public Workbench {
 protected:
  [[nodiscard]] std::string approver() const {
    return record().checks.at(0).approvals.at("file-permission");
  }
};
FOR_ORDINARY_USER(Screening);

TEST_P(Screening, TheWholeMatrixIsScreenedFirst) {
  matrix("rule-overrides: {process-list: forbidden}\nchecks: {a: mkdir build, b: ps}");
  for (const char* command : {"verigate run", "verigate run --only a --yes", "verigate validate",
                              "verigate exec -- ps"}) {
    EXPECT_THAT(sh(command), AllOf(exits(2, "forbidden by the rule 'process-list'"),
                                   exits(2, "'rule-overrides: {process-list: sandboxed}'")));
  }
  EXPECT_FALSE(fs::exists(repo / "build"));
  EXPECT_EQ(
      ok("verigate classify 'ls; ps'; verigate classify make; verigate classify --json ps | xargs"),
      "forbidden process-list\nsandboxed none\n{ decision: forbidden, rule: process-list }");
  EXPECT_THAT(ok("verigate classify --list"), HasSubstr("\nescalated sudo\n"));
  EXPECT_THAT(gate("false && sudo true", "--yes"),
              exits(2, "nothing can gain privileges in the sandbox"));
}

TEST_P(Screening, ApprovalIsNeededOnlyWhereTheSandboxDoesNotContain) {
  EXPECT_THAT(gate("chmod u+w a.txt"), exits(0));
  EXPECT_THAT(record().checks[0].approvals, IsEmpty());
  for (const std::string flags :
       {"--sandbox none", "--profile development", "--profile filtered"}) {
    EXPECT_THAT(gate("chmod u+w a.txt", flags),
                exits(2, "'approve: [file-permission]', pass --yes"));
    EXPECT_THAT(gate("chmod u+w a.txt", flags + " --yes"), exits(0));
    EXPECT_EQ(approver(), "--yes");
  }
  matrix("profile: development\napprove: file-permission\nchecks: {c: x}");
  EXPECT_THAT(gate("chmod u+w a.txt; kill -0 $$"), exits(2, "process-kill"));
  EXPECT_THAT(gate("chmod u+w a.txt"), exits(0));
  EXPECT_EQ(approver(), "matrix");
}

TEST_P(Screening, ATerminalIsAskedAndCanRememberOneExactCommand) {
  if (!has_program("script")) GTEST_SKIP() << "needs script";
  matrix("profile: development\nchecks: {c: chmod u+w a.txt}");
  const auto answer = [&](const std::string& reply) {
    return sh("echo " + reply + " | script -qec 'verigate run' /dev/null");
  };
  EXPECT_THAT(answer("n"), exits(2, "Run it?"));
  EXPECT_THAT(answer("y"), exits(0));
  EXPECT_THAT(sh("verigate run"), exits(2));
  EXPECT_THAT(answer("a"), exits(0));
  EXPECT_EQ(approver(), "prompt");
  EXPECT_THAT(sh("verigate run"), exits(0));
  EXPECT_EQ(approver(), "remembered");
  EXPECT_THAT(gate("chmod u+r a.txt"), exits(2));
  EXPECT_THAT(sh("verigate run --sandbox none"), exits(2));
}

}  // namespace
}  // namespace verigate::testing
