#include "tests/support/team.hpp"

namespace verigate::testing {
namespace {

class SignOff : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (!IsSkipped()) ok(kTeam);
  }

  void team(const std::string& script) const { ok(kTeamwork + script); }
  /// On a machine that has none of the signer's keys.
  [[nodiscard]] Ran in_ci(const std::string& line) const {
    return sh("cd ../ci; export XDG_STATE_HOME=$BENCH/ci-state; " + line);
  }
  [[nodiscard]] Ran job(const std::string& flags = "--base main") const {
    return in_ci("verigate auto " + flags);
  }
  static ::testing::Matcher<Ran> runs_since(const std::string& reason, int status = 0) {
    return AllOf(exits(status, reason), exits(status, "==> a"), Not(exits(status, "ACCEPTED")));
  }
};
FOR_BOTH_USERS(SignOff);

TEST_P(SignOff, APushIsAllItTakes) {
  team("begin x");
  EXPECT_THAT(sh("git push origin change"), exits(0, "signed off as 'laptop'"));
  EXPECT_THAT(sh("git push origin change:copy"),
              AllOf(exits(0, "passed already"), exits(0, "signed off")));
  EXPECT_EQ(ok("git -C ../server notes --ref verigate show change | wc -l"), "1");
  team(
      "check_out_merge; printf '#!/bin/sh\nexit 1' | install /dev/stdin "
      "../server/hooks/pre-receive");
  EXPECT_THAT(job("--base main --dotenv --max-age 1h"),
              AllOf(exits(0, "ACCEPTED  a, b passed on exactly"), exits(0, "Signed by laptop at 2"),
                    Not(exits(0, "==>"))));
  EXPECT_THAT(read_file(bench.path() / "ci/.verigate/verigate.env"),
              AllOf(HasSubstr("RESULT=accepted\n"), HasSubstr("VERIGATE_SIGNER=laptop\n"),
                    HasSubstr("VERIGATE_JUNIT=.verigate/junit.xml\n")));
  const std::string cases = "grep -o '<testcase[^>]* name=\"[ab]\"' .verigate/junit.xml | wc -l";
  EXPECT_EQ(in_ci(cases).out, "2\n");
  EXPECT_THAT(in_ci("verigate verify --commit HEAD --matrix-from " + ok("git rev-parse main")),
              exits(0, "Signed by laptop"));
  EXPECT_THAT(job("--base main --shard 2/2"), exits(0, "ACCEPTED  b passed"));
  EXPECT_EQ(in_ci(cases).out, "1\n");
  EXPECT_THAT(in_ci("verigate run"), AllOf(exits(0), Not(exits(0, "warning"))));
  EXPECT_EQ(in_ci("git status --short; git for-each-ref --format='%(refname)'").out,
            "refs/notes/verigate\nrefs/remotes/job\n");
}

class SignOffDoubts : public SignOff {};
FOR_ORDINARY_USER(SignOffDoubts);

TEST_P(SignOffDoubts, VerifyTrustsOnlyTheSignersOfTheTrustedMatrix) {
  team(
      R"sh(begin x; echo "  newcomer: $(key_line ../other.pem)" >> verigate.yml; git commit -qam me)sh");
  const auto verify = [&](const std::string& flags) {
    return sh("XDG_STATE_HOME=$BENCH/ci-state verigate verify " + flags);
  };
  ok("verigate run");
  EXPECT_THAT(verify("--matrix-from main"), exits(0, "Signed by laptop at"));
  EXPECT_THAT(verify("--matrix-from main --commit HEAD --json"), exits(0, R"("name": "laptop")"));
  for (const char* own : {"", "--commit HEAD", "-f verigate.yml"})
    EXPECT_THAT(verify(own), exits(2, "no key to check a signature with")) << own;
  ok("verigate run --key-file ../other.pem");
  EXPECT_THAT(verify("--matrix-from main"), exits(1, "not made by a trusted signer"));
}

TEST_P(SignOffDoubts, ARemovedSignerCannotBranchFromBeforeTheRemoval) {
  team(R"sh(begin x; git push -q origin change
          on_main "sed -i 's|laptop: .*|other: $(key_line ../other.pem)|' verigate.yml"
          check_out change; git -C ../ci fetch -q --depth=1 origin $(git rev-parse start))sh");
  const std::string old = "--matrix-from " + ok("git rev-parse start");
  EXPECT_THAT(job(old), exits(0, "ACCEPTED"));
  for (const std::string& flags : {old, std::string()})
    EXPECT_THAT(job("--base main " + flags), runs_since("'laptop' is not listed in 'main'"));
}

TEST_P(SignOffDoubts, AChangeToTheMatrixIsRun) {
  ok(pull_request("x",
                  "sed -i 's/grep -q one/grep -q two/' verigate.yml; git commit -qam m; "
                  "by_hand --clean --matrix-from main"));
  EXPECT_THAT(job(), runs_since("the matrix here is not that of 'main'", 1));
  EXPECT_THAT(job("--base main --matrix-from " + ok("git rev-parse main")), exits(0, "ACCEPTED"));
  ok(pull_request("y",
                  "echo broken > a.txt; sed -i 's/grep -q one/ls/' verigate.yml; git commit "
                  "-qam m; git push -q origin change"));
  EXPECT_THAT(job(), runs_since("the matrix here is not that of 'main'"));
  EXPECT_THAT(job("--matrix-from " + ok("git rev-parse main")), runs_since("another matrix", 1));
}

TEST_P(SignOffDoubts, OnlyTheFilesThatWouldBeRunCount) {
  ok(pull_request("x", "git push -q origin change"));
  EXPECT_THAT(in_ci("echo two > a.txt; verigate auto --base main --allow-dirty"),
              runs_since("are not the commit's: a.txt", 1));
  EXPECT_THAT(job("--base main --commit HEAD"), exits(0, "ACCEPTED"));
  EXPECT_THAT(in_ci("git add a.txt; verigate auto --base main --staged"),
              runs_since("no sign-off", 1));
  team("on_main 'echo two > a.txt'; rm -rf ../ci; git clone -qb change ../server ../ci");
  EXPECT_THAT(job("--base main --merge " + ok("git rev-parse start")), exits(0, "ACCEPTED"));
  EXPECT_THAT(job("--base main --merge origin/main"), runs_since("the base has moved", 1));
  EXPECT_THAT(job(), exits(0, "ACCEPTED"));
  EXPECT_EQ(in_ci("git rev-parse --is-shallow-repository").out, "false\n");
}

TEST_P(SignOffDoubts, OnTheMainBranchTheCommitBeforeThePushDecides) {
  team("begin x; git push -q origin change:main; check_out main");
  const std::string before = "--base main --base " + ok("git rev-parse start");
  EXPECT_THAT(job(before), exits(0, "ACCEPTED"));
  for (const char* flags : {"--base main", "--matrix-from HEAD"})
    EXPECT_THAT(job(flags), runs_since("its own base"));
  EXPECT_THAT(job("--base " + std::string(40, '0')), runs_since("first push"));
  EXPECT_THAT(job("--base " + ok("git rev-parse start~1")), runs_since("no verigate.yml in"));
  EXPECT_THAT(job("--base gone"), runs_since("has no branch 'gone'"));
  EXPECT_THAT(job(""), runs_since("no base"));
  EXPECT_THAT(job(before + " --max-age soon"), exits(2, "not a duration"));
  // The notes and the base's commit are here by now, but the signer may have been removed since.
  ok("mv ../server ../away");
  EXPECT_THAT(job(before), runs_since("cannot fetch from 'origin'"));
}

TEST_P(SignOffDoubts, AVariableThatTheSignerLackedMakesTheJobRun) {
  commit("echo 'pass-env: [DB, SUITE_*]' >> verigate.yml");
  ok("git tag -f start");
  ok(pull_request("x", "DB=mine git push -q origin change"));
  EXPECT_THAT(in_ci("DB=theirs SUITE_EMPTY= OTHER=1 verigate auto --base main"),
              exits(0, "ACCEPTED"));
  EXPECT_THAT(in_ci("SUITE_SLOW=1 verigate auto --base main"),
              runs_since("lacked the variable SUITE_SLOW"));
}

TEST_P(SignOffDoubts, TheJobsOwnKeyIsNoSigner) {
  ok(pull_request("x", "VERIGATE_KEY=../other.pem by_hand --clean"));
  EXPECT_THAT(job("--base main --key-file ../other.pem"), runs_since("not signed by any"));
}

TEST_P(SignOffDoubts, TheHookSignsOffOnlyACleanRunWithAListedKey) {
  team("begin x; verigate run");
  const std::string notes = "git -C ../server notes --ref verigate list | wc -l";
  EXPECT_THAT(sh("VERIGATE_KEY=../other.pem git push origin change:one"),
              AllOf(exits(0, "not among the matrix's signers"), Not(exits(0, "signed off as"))));
  EXPECT_THAT(sh("VERIGATE_KEY=../other.pem verigate hook install pre-push"),
              exits(0, "not among the matrix's signers"));
  EXPECT_THAT(sh("git checkout -qb bad; echo two > a.txt; git commit -qam bad; git checkout -q "
                 "change; git push origin change bad"),
              exits(1, "did not pass"));
  EXPECT_EQ(ok(notes), "0");
  team("begin y; verigate run");
  EXPECT_THAT(sh("git push origin change"), AllOf(exits(0, "checking"), exits(0, "signed off")));
  team("begin z; verigate run --clean");
  EXPECT_THAT(sh("git init -q --bare ../fork; git push ../fork change"),
              AllOf(exits(0, "passed already"), exits(0, "'../fork' has the receipt")));
}

TEST_P(SignOffDoubts, NotesThatCannotBeSentStopNoPush) {
  write("../server/hooks/update",
        "#!/bin/sh\necho $1 >> ../seen; test $1 != refs/notes/verigate\n");
  team("begin x; chmod +x ../server/hooks/update");
  EXPECT_THAT(sh("git push origin change"), exits(0, "its receipt was not sent"));
  EXPECT_EQ(ok("xargs < ../seen"), "refs/notes/verigate refs/heads/change");
  // A server that takes the connection for the notes, and then says nothing.
  ok("git config remote.origin.uploadpack 'echo $$ > ../silent; exec sleep 100 #'; git config "
     "verigate.syncTimeout 2s");
  EXPECT_THAT(sh("git push origin change:copy"), exits(0, "did not answer within"));
  EXPECT_TRUE(eventually(
      [&] { return sh("grep -q '^State:.[RS]' /proc/$(cat ../silent)/status").status != 0; }));
  ok("git -C ../server rev-parse copy; git config --unset remote.origin.uploadpack; rm "
     "../server/hooks/update");
  EXPECT_THAT(sh("verigate sync"), exits(0, "sent new receipts"));
}

TEST_P(SignOffDoubts, NorDoNotesThatArePushedTooOrDamaged) {
  team("begin x; verigate run; verigate attach");
  EXPECT_THAT(sh("git push --atomic origin change refs/notes/verigate"),
              exits(0, "run 'verigate sync'"));
  team("begin y; rm -f .git/objects/$(git rev-parse refs/notes/verigate^{tree} | sed 's|..|&/|')");
  EXPECT_THAT(sh("git push origin change"), exits(0, "is not signed off"));
}

TEST_P(SignOffDoubts, AJobAsksOriginThoughItsBranchFollowsAFork) {
  team(R"sh(begin x; by_hand --clean --key-file ../other.pem
          git clone -q --bare ../server ../fork; git clone -qb change ../server ../ci
          on_main "echo '  newcomer: $(key_line ../other.pem)' >> verigate.yml"
          git push -q --no-verify ../fork origin/main:main refs/notes/verigate
          git push -qf --no-verify origin start:main
          git -C ../ci remote add fork ../fork; git -C ../ci config branch.change.remote fork)sh");
  EXPECT_THAT(job(), runs_since("not signed by any"));
}

TEST_P(SignOffDoubts, TheSavedKeyStaysSecretAndReplacesNone) {
  const std::string line = ok("verigate keygen --ed25519 --save");
  EXPECT_THAT(read_file(repo / "verigate.yml"), HasSubstr("laptop: " + line + "\n"));
  const std::string read = "cat " + ok("echo ~") + "/.local/state/verigate/ed25519.pem";
  ok(read);
  EXPECT_THAT(gate(read, "--key-file ../other.pem"), AllOf(exits(1), Not(exits(1, "PRIVATE"))));
  ok("export XDG_STATE_HOME=$BENCH/older; verigate run; verigate keygen --ed25519 --save; "
     "verigate verify");
}

}  // namespace
}  // namespace verigate::testing
