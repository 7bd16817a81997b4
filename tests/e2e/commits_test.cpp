#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Commits : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (!IsSkipped()) matrix("checks: {c: 'true'}");
  }

  /// Verifies the last receipt against a commit, in a bare clone.
  [[nodiscard]] Ran on_server(const std::string& revision = "HEAD") const {
    return sh(
        "rm -rf ../bare; git clone -q --bare . ../bare; verigate verify -C ../bare --commit " +
        revision + " $PWD/.verigate/receipt.json");
  }
};
FOR_ORDINARY_USER(Commits);

TEST_P(Commits, TheExamplesRun) {
  for (const char* name : {"verify-commit", "trusted-matrix", "shards", "sign-off"}) {
    for (const std::string file : {"common", name})
      write("../examples/" + file + ".sh",
            read_file(SOURCE_FOLDER "/examples/workflows/" + file + ".sh"));
    EXPECT_THAT(sh("sh ../examples/" + std::string(name) + ".sh"), exits(0)) << name;
  }
}

TEST_P(Commits, ACommitHasItsCheckoutsFingerprint) {
  commit(
      "ln -s a.txt link; chmod +x a.txt; git clone -q . ../library; git submodule -q add "
      "../library lib");
  const std::string fingerprint = ok("verigate fingerprint");
  EXPECT_EQ(ok("rm a.txt; git submodule -q deinit -f lib; verigate fingerprint --commit HEAD"),
            fingerprint);
  EXPECT_THAT(sh("verigate fingerprint --commit nothing"),
              exits(2, "there is no commit 'nothing'"));
}

TEST_P(Commits, AReceiptFollowsTheTreeAndNoOther) {
  commit("git checkout -qb change; echo x >> a.txt");
  commit("echo y >> a.txt");
  ok("verigate run; git checkout -q main; git merge -q --squash change; git commit -qm squashed");
  EXPECT_THAT(on_server(), exits(0, "this commit's files"));
  EXPECT_THAT(on_server("change~1"), exits(1, "another workspace"));
  commit("chmod +x a.txt");
  EXPECT_THAT(on_server(), exits(1, "another workspace"));
}

TEST_P(Commits, CheckoutsThatDifferFromTheObjects) {
  commit(
      "git clone -q . ../library; git submodule -q add ../library lib; echo '*.txt text eol=crlf' "
      "> .gitattributes");
  if (has_program("git-lfs"))
    commit("git lfs install --local; git lfs track '*.bin'; echo large > x.bin");
  ok("rm a.txt; git checkout -q a.txt; verigate run");
  EXPECT_EQ(record().tree, ok("git rev-parse HEAD^{tree}"));
  EXPECT_THAT(on_server(), exits(0));

  ok(R"(printf 'new\r\n' | tee -a a.txt new.txt x.bin; rm src/b.txt; ln -s a.txt link; git -C lib commit -q --allow-empty -m x
        verigate run --allow-dirty)");
  EXPECT_THAT(on_server(), exits(1));
  commit();
  EXPECT_THAT(on_server(), exits(0));
}

TEST_P(Commits, AnEditInsideASubmoduleOrASparseCheckoutVouchesForNoCommit) {
  commit("git clone -q . ../library; git submodule -q add ../library lib");
  ok("echo x >> lib/a.txt; verigate run --allow-dirty");
  EXPECT_THAT(on_server(), exits(1));
  ok("git -C lib checkout -q .; git sparse-checkout set --skip-checks lib; verigate run");
  EXPECT_THAT(on_server(), exits(1));
}

TEST_P(Commits, Sha256RepositoriesAndNotes) {
  ok("rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm x; verigate run; "
     "verigate attach");
  EXPECT_THAT(on_server(), exits(0));
  EXPECT_THAT(sh("verigate verify --notes"), exits(0));
}

TEST_P(Commits, AServersHookSeesAPushBeforeItIsAccepted) {
  write("../hook",
        "#!/bin/sh\nread old new ref; verigate verify --commit $new "
        "$BENCH/repo/.verigate/receipt.json\n");
  ok("git init -q --bare ../bare; install ../hook ../bare/hooks/pre-receive; verigate run; git "
     "push -q ../bare main");
  commit("echo x >> a.txt");
  EXPECT_THAT(sh("git push ../bare main"), exits(1, "another workspace"));
}

TEST_P(Commits, ATrustedMatrixCannotBeReplaced) {
  matrix("checks: {c: grep -q one a.txt}");
  for (const char* weakening :
       {"echo 'checks: {c: exit}' > verigate.yml", "rm verigate.yml", "echo '[' > .verigate.yml",
        "echo 'checks: {c: exit}' > src/verigate.yml"}) {
    commit("git checkout -qB change main; echo broken > a.txt; " + std::string(weakening));
    EXPECT_THAT(sh("verigate run -C src --matrix-from main"),
                exits(1, "differs from the one in 'main'"))
        << weakening;
    EXPECT_EQ(record().matrix.revision, ok("git rev-parse main"));
  }
  EXPECT_THAT(sh("git clone -q --depth 1 file://$PWD ../shallow; verigate run -C ../shallow "
                 "--matrix-from origin/main"),
              exits(2, "shallow clone lacks"));
}

TEST_P(Commits, APlainVerifyRejectsEveryWeakenedRun) {
  write("../wide.yml", "writable: ~/x\nchecks: {c: 'true'}");
  write("../ignoring.yml", "ignore: ['*.py']\nchecks: {c: 'true'}");
  for (const std::string flags : {"--profile development", "--check c :", "-f ../wide.yml",
                                  "-f ../ignoring.yml", "--allow-zero-tests", "--sandbox none"}) {
    ok("verigate run " + flags);
    EXPECT_THAT(sh("verigate verify"), exits(1)) << flags;
    EXPECT_THAT(on_server(), exits(1)) << flags;
  }
}

TEST_P(Commits, NotesHoldSeveralReceiptsAndSurviveAnAmend) {
  matrix("checks: {a: 'true', b: 'true'}");
  EXPECT_THAT(sh("verigate verify --notes"), exits(1, "verigate sync"));
  ok("VERIGATE_KEY=$(verigate keygen) verigate run; verigate attach; verigate run --only a; "
     "verigate attach; verigate attach");
  EXPECT_THAT(sh("verigate verify --notes"), exits(1, "checks not covered: b"));
  EXPECT_EQ(
      ok("verigate run --only b >&2; verigate attach >&2; git notes --ref verigate show | wc -l"),
      "3");
  EXPECT_THAT(sh("git commit -q --amend -m other; verigate verify --notes"), exits(0));
  EXPECT_THAT(sh("verigate attach --commit HEAD~1"), exits(2, "other files"));
  EXPECT_THAT(sh("verigate run --check c false || verigate attach"), exits(2, "failed run"));
}

TEST_P(Commits, ThePrePushHookRunsOnceAndStopsAFailure) {
  write(".git/hooks/pre-push", read_file(SOURCE_FOLDER "/ci/hooks/pre-push"));
  ok("chmod +x .git/hooks/*; git init -q --bare ../bare");
  EXPECT_THAT(sh("git push ../bare main"), exits(0, "PASSED"));
  EXPECT_THAT(sh("git push ../bare main:copy && git push ../bare :copy"),
              AllOf(exits(0), Not(exits(0, "PASSED"))));
  EXPECT_THAT(sh("git push ../bare main~1:refs/heads/old"), exits(1, "has no receipt"));
  matrix("allow-dirty: true\nchecks: {c: test -e fix}");
  EXPECT_THAT(sh("touch fix; git push ../bare main"), exits(1, "REJECTED"));
  ok("rm fix");
  EXPECT_THAT(sh("git push ../bare main"), exits(1, "FAILED"));
}

TEST_P(Commits, WhatOnlyOneMachineIgnoresOrOverlooksVouchesForNoCommit) {
  ok("echo helper > .git/info/exclude; verigate run");
  EXPECT_THAT(on_server(), exits(0));
  ok("touch helper; verigate run; verigate verify; verigate verify --commit HEAD "
     "--allow-local-ignores");
  EXPECT_THAT(on_server(), exits(1, "own ignore rules left out: helper"));
  ok("rm helper; git config core.fileMode false; chmod +x a.txt; verigate run");
  EXPECT_THAT(on_server(), exits(1, "another workspace"));
}

TEST_P(Commits, MatricesBehindASymlinkOrInAFolder) {
  commit("mv verigate.yml src; ln -s src/verigate.yml .");
  ok("verigate run --matrix-from HEAD");
  EXPECT_THAT(on_server(), exits(0));
  ok("verigate run -C src --out ../.verigate");
  EXPECT_THAT(on_server("HEAD -f src/verigate.yml"), exits(0));
  EXPECT_THAT(sh("git tag main HEAD~1; verigate run --matrix-from main"),
              exits(2, "both a tag and a branch"));
}

}  // namespace
}  // namespace verigate::testing
