// What a run with carried checks does and reports.

#include "tests/support/carry.hpp"

#include "receipts/json.hpp"

namespace verigate::testing {
namespace {

class Carry : public CarryBench {};
FOR_ORDINARY_USER(Carry);

TEST_P(Carry, AcrossCommitsBranchesWorktreesAndClones) {
  matrix(kTwoChecks);
  EXPECT_EQ(carried_by("true"), "");
  EXPECT_EQ(carried_by("git checkout -qb topic; touch a.txt new; git add .; git commit -qm x"),
            "ab");
  EXPECT_EQ(carried_by("echo x >> a.txt"), "b");
  EXPECT_EQ(carried_by("git checkout -qf main"), "ab");
  EXPECT_EQ(carried_by("echo y >> a.txt", "--commit topic"), "ab");
  ok("git worktree add -q ../linked topic; git clone -q . ../deep/clone");
  for (const char* place : {"linked", "deep/clone"})
    EXPECT_THAT(sh("verigate run --reuse -C $BENCH/" + std::string(place)), exits(0, "2 carried"));
  ok("verigate run");
  EXPECT_EQ(carried(), "");
}

TEST_P(Carry, ThePlanRunsNothing) {
  const std::string flags = bench.path() / "flags";
  matrix("checks:\n  a: {run: touch " + flags + "/ran, inputs: a.txt, writable: " + flags +
         "}\n  b: {run: 'true', inputs: src, needs: a}");
  ok("mkdir ../flags; verigate plan --cache ../cache; test ! -e ../flags/ran -a ! -e ../cache -a ! "
     "-e .verigate");
  const auto plan =
      receipts::Json::parse(ok("verigate run >&2; echo x >> src/b.txt; verigate plan --json"));
  const auto& checks = plan.at("checks").as<receipts::Json::Array>();
  EXPECT_EQ(checks.at(0).text("name") + " " + checks.at(0).text("action"), "a run");
  EXPECT_EQ(checks.at(0).text("reason"), "'b' must run, and needs it");
  EXPECT_EQ(checks.at(1).text("reason"), "'src/b.txt' changed");
  matrix("checks: {a: 'true'}");
  EXPECT_THAT(ok("verigate run >&2; verigate plan"), HasSubstr("carry  a"));
  EXPECT_THAT(ok("echo x >> a.txt; verigate plan"), HasSubstr("'a.txt' changed"));
}

TEST_P(Carry, AStepsOutputComesBackThoughEveryCheckIsCarried) {
  matrix(R"(outputs: [build]
setup: {s: {run: mkdir -p build; echo made > build/x, outputs: build}}
checks: {a: {run: 'true', inputs: []}})");
  EXPECT_EQ(carried_by("verigate run --setup; rm -r build"), "a");
  EXPECT_EQ(ok("cat build/x"), "made");
}

TEST_P(Carry, TheEvidenceIsWholeAndMarked) {
  matrix(R"(services: {db: {run: echo serving; sleep 60, ready: 'true'}}
checks:
  a:
    run: mkdir build; echo '<testsuite><testcase name="kept"/></testsuite>' | tee build/r.xml
    junit: build/r.xml
    services: db
    inputs: a.txt
  b: ls)");
  ok("verigate run; cp -R .verigate ../first; sleep 3");  // Ages are in whole seconds.
  const receipts::RunRecord first = record();
  commit("echo x >> src/b.txt");
  ok("GITHUB_ACTIONS=true verigate run >&2; GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=../summary "
     "verigate run --reuse; grep carried ../summary");
  EXPECT_EQ(carried_by("true"), "a");
  EXPECT_THAT(sh("verigate verify --max-age 2s"), exits(1, "the pass of 'a' is carried from"));
  const receipts::CheckRecord a = record().checks.at(0);
  EXPECT_EQ(a.carried, receipts::Carried(first.fingerprint, first.started_at));
  EXPECT_NE(record().fingerprint, first.fingerprint);
  EXPECT_EQ(record().sandbox, first.sandbox);
  EXPECT_EQ(record().policy, first.policy);
  EXPECT_EQ(a.paths, first.checks.at(0).paths);
  ok("cmp {../first,.verigate}/logs/a.log; cmp {../first,.verigate}/logs/a.db.log");
  EXPECT_THAT(ok("cat .verigate/junit.xml"),
              AllOf(HasSubstr("name=\"kept\""), HasSubstr("carried.a")));
  EXPECT_THAT(sh("verigate verify --commit HEAD --max-age 1h"),
              exits(0, "Carried: a, from the run of"));
  EXPECT_THAT(ok("verigate show"), HasSubstr("carried      a: from the run of"));
}

TEST_P(Carry, AMatrixWithNoInputsKeepsItsSharedCheckout) {
  matrix("checks: {a: mkdir build, b: 'false', c: {run: 'true', needs: b}, d: ls build}");
  EXPECT_THAT(sh("verigate run --cache ../cache --only a"),
              exits(0, "keeps nothing from a worktree run"));
  EXPECT_THAT(sh("verigate run --clean --cache ../cache"), exits(1, "1 of 4 checks failed: b"));
  EXPECT_EQ(carried_by("verigate run --clean --cache ../cache --only a,d",
                       "--clean --cache ../cache --only a,d"),
            "ad");
}

}  // namespace
}  // namespace verigate::testing
