#include "receipts/json.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

using receipts::Status;

class Runs : public Workbench {
 protected:
  [[nodiscard]] std::vector<Status> statuses() const {
    std::vector<Status> all;
    for (const auto& check : record().checks) all.push_back(check.status);
    return all;
  }
};
FOR_BOTH_USERS(Runs);

TEST_P(Runs, APassLeavesEvidenceAndACleanTree) {
  matrix("checks:\n  first: echo hello\n  second: [printf, '%s', '$HOME *']\n");
  const Ran ran = sh("verigate run");
  EXPECT_THAT(ran, exits(0, "PASSED  2 of 2 checks passed"));
  EXPECT_THAT(ran.out,
              AllOf(HasSubstr("hello\n"), HasSubstr("only this machine"), Not(HasSubstr("\033"))));
  EXPECT_EQ(ok("cat .verigate/logs/second.log"), "$HOME *");
  EXPECT_EQ(ok("git status --porcelain"), "");
  EXPECT_EQ(record().fingerprint.hex(), fingerprint_by_git());
  EXPECT_EQ(record().commit, ok("git rev-parse HEAD"));
  EXPECT_EQ(record().checks[0].log->hex(), ok("sha256sum < .verigate/logs/first.log | cut -c-64"));
  EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr(R"(name="second")"));
}

TEST_P(Runs, JsonStandsAloneOnStandardOutput) {
  const Ran ran = gate("echo noise; echo x >> a.txt; touch src/b.txt", "--json");
  EXPECT_THAT(ran.err, HasSubstr("noise"));
  const auto json = receipts::Json::parse(ran.out);
  EXPECT_EQ(json.text("result"), "invalid");
  EXPECT_EQ(json.text("fingerprint").size(), 64U);
  EXPECT_EQ(json.at("sandbox").text("backend"), "namespaces");
  const auto& check = json.at("checks").as<receipts::Json::Array>().at(0);
  EXPECT_EQ(check.text("name"), "c");
  EXPECT_EQ(check.text("status"), "invalid");
  EXPECT_EQ(check.at("exit_code").as<std::int64_t>(), 0);
  const auto& change = check.at("changes").as<receipts::Json::Array>().at(0);
  EXPECT_EQ(change.text("path") + " " + change.text("kind"), "a.txt modified");
  EXPECT_EQ(check.at("touched").as<receipts::Json::Array>().at(0).as<std::string>(), "src/b.txt");
}

TEST_P(Runs, AFailureIsShownAndFailFastStopsAtIt) {
  matrix("checks:\n  a: echo why; exit 7\n  b: 'true'\n");
  EXPECT_THAT(sh("verigate run --fail-fast"), exits(1, "Last lines of a:\n  why"));
  EXPECT_THAT(statuses(), ElementsAre(Status::kFailed, Status::kSkipped));
  EXPECT_EQ(record().checks[0].exit_code, 7);
}

TEST_P(Runs, AChangeStopsTheRunAndOutranksAFailure) {
  matrix("checks:\n  a: 'false'\n  b: echo x >> a.txt; false\n  c: 'true'\n");
  const Ran ran = sh("verigate run");
  EXPECT_THAT(ran, exits(3, "WorkspaceChangedDuringVerification: check 'b'"));
  EXPECT_THAT(ran.text(), AllOf(HasSubstr("modified  a.txt"), HasSubstr("Run generators")));
  EXPECT_THAT(statuses(), ElementsAre(Status::kFailed, Status::kInvalid, Status::kSkipped));
}

TEST_P(Runs, AShellLineFailsAtItsFirstFailure) {
  EXPECT_THAT(gate("false | cat"), exits(1));
  EXPECT_THAT(gate("false\ntrue"), exits(1));
  EXPECT_THAT(gate("[ a,b = a,b ]"), exits(0));
}

TEST_P(Runs, ASignalIsNotAnExitCode) {
  EXPECT_THAT(gate("kill -SEGV $$"), exits(1, "killed by SIGSEGV"));
  EXPECT_EQ(record().checks[0].exit_code, std::nullopt);
}

TEST_P(Runs, AMissingProgramIsNamed) {
  matrix("checks:\n  a: [no-such-program]\n");
  EXPECT_THAT(sh("verigate run"), exits(1, "cannot run 'no-such-program'"));
  EXPECT_THAT(statuses(), ElementsAre(Status::kError));
}

TEST_P(Runs, SettingsReachTheCommand) {
  matrix(R"(env: {A: top, B: top}
checks:
  - name: c
    run: echo "$A $B $WANTED ${UNWANTED-none} $CI ${PWD##*/}"
    cwd: src
    env: {B: 1.10}
    pass-env: [WANTED]
)");
  ok("WANTED=yes UNWANTED=yes CI=true verigate run");
  EXPECT_EQ(ok("cat .verigate/logs/c.log"), "top 1.10 yes none true src");
}

TEST_P(Runs, OnlySelectsChecks) {
  matrix("checks:\n  a: 'false'\n  b: 'true'\n");
  EXPECT_THAT(sh("verigate run --only b"), exits(0));
  EXPECT_THAT(statuses(), ElementsAre(Status::kSkipped, Status::kPassed));
  EXPECT_THAT(sh("verigate run --only bb"), exits(2, "Did you mean 'b'?"));
}

TEST_P(Runs, TestCommandNeedsNoFile) {
  EXPECT_THAT(sh("verigate run"), exits(2, "there is no verigate.yml"));
  EXPECT_THAT(sh("verigate run --test-command true"), exits(0));
  EXPECT_EQ(record().checks.at(0).name, "tests");
}

TEST_P(Runs, NothingRunsUnlessAllIsValid) {
  ok("ln -s \"$BENCH\" out; ln -s /no/such/place dangling");
  for (const char* cwd : {"..", "../missing", "src/../..", "out", "dangling", "/"}) {
    matrix(std::string("checks:\n  a: mkdir build\n  b:\n    run: 'true'\n    cwd: ") + cwd);
    EXPECT_THAT(sh("verigate run"),
                exits(2, "verigate.yml:5:10: cwd '" + std::string(cwd) + "' leaves the workspace"));
    EXPECT_THAT(sh("verigate validate"), exits(2));
  }
  matrix("checks:\n  b: {run: 'true', cwd: missing}\n");
  EXPECT_THAT(sh("verigate run"), exits(2, "is not an existing folder"));
  EXPECT_FALSE(fs::exists(repo / "build"));
}

TEST_P(Runs, ADirtyTreeIsRefusedUnlessAllowed) {
  ok("echo x >> a.txt");
  EXPECT_THAT(gate("true"), exits(2, "modified: a.txt"));
  EXPECT_THAT(gate("true", "--allow-dirty"), exits(0));
  EXPECT_EQ(record().commit, std::nullopt);
  EXPECT_EQ(record().fingerprint.hex(), fingerprint_by_git());
}

TEST_P(Runs, IgnoreAffectsUntrackedFilesOnly) {
  matrix("ignore: ['*.txt']\nchecks:\n  c: 'true'\n");
  EXPECT_THAT(gate("echo x > new.txt"), exits(0));
  EXPECT_THAT(gate("echo x > a.txt"), exits(3));
}

TEST_P(Runs, ResultsGoWhereOutSays) {
  EXPECT_THAT(gate("true", "--out reports/gate"), exits(0));
  EXPECT_EQ(record("reports/gate").fingerprint.hex(), ok("verigate fingerprint"));
  EXPECT_THAT(gate("true", "--out src"), exits(2, "holds tracked files"));
  commit("ln -s \"$BENCH/home\" link");
  EXPECT_THAT(gate("true", "--out link/x"), exits(2, "symlink"));
}

TEST_P(Runs, AnOutputFolderThatCannotBeMadeIsTheGatesFailure) {
  EXPECT_THAT(gate("true", "--out /proc/none"), exits(5, "cannot write results"));
}

TEST_P(Runs, ASecondRunInOneWorkspaceIsRefused) {
  const Process first("exec verigate run --check c 'echo started; sleep 100'", launch);
  ASSERT_TRUE(eventually([&] { return first.output_so_far().ends_with("\nstarted\n"); }));
  EXPECT_THAT(gate("true"), exits(2, "another run"));
}

TEST_P(Runs, UsageErrorsExitTwo) {
  EXPECT_THAT(sh("verigate"), exits(2, "--help"));
  EXPECT_THAT(sh("verigate rnu"), exits(2, "Did you mean 'run'?"));
  EXPECT_THAT(sh("verigate run --bogus"), exits(2, "--bogus"));
  EXPECT_THAT(sh("verigate run --check a"), exits(2, "--check"));
  EXPECT_THAT(sh("verigate run --check a ''"), exits(2, "the command is empty"));
  EXPECT_THAT(sh("verigate run --check a true --sandbox docker"), exits(2, "unknown sandbox"));
  EXPECT_THAT(sh("verigate --help"), exits(0, "Examples:"));
  EXPECT_THAT(ok("verigate --version"), ContainsRegex("^verigate [0-9]+\\.[0-9]+\\.[0-9]+$"));
}

TEST_P(Runs, TheDemoDoesWhatItSays) {
  fs::copy(SOURCE_FOLDER "/examples/demo.sh", bench.path());
  fs::copy(SOURCE_FOLDER "/examples/make", bench.path() / "make", fs::copy_options::recursive);
  EXPECT_THAT(ok("../demo.sh ../bin/verigate 2>&1"),
              AllOf(HasSubstr("PASSED"), HasSubstr("ACCEPTED"), HasSubstr("INVALID"),
                    HasSubstr("REJECTED")));
}

}  // namespace
}  // namespace verigate::testing
