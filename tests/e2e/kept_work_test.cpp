// The gate removes only what it wrote, and keeps what a check would destroy.

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class KeptWork : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (!IsSkipped()) matrix("checks: {c: grep -q one a.txt}");
  }
};
FOR_BOTH_USERS(KeptWork);

TEST_P(KeptWork, OtherFilesInAnOutputFolderStay) {
  write("../out/changes.patch", "a patch");
  write("../out/junit.xml", "another report");
  write("../out/logs/c.log", "another log");
  write("../out/logs/deploy.log", "deployed");
  EXPECT_THAT(sh("verigate run --out ../out"), exits(0, "it is kept as 'junit.xml.~1~'"));
  EXPECT_THAT(sh("verigate run --out ../out"), AllOf(exits(0), Not(exits(0, "kept as"))));
  EXPECT_EQ(ok("cd ../out; cat changes.patch junit.xml.~1~ logs/c.log.~1~ logs/deploy.log"),
            "a patchanother reportanother logdeployed");
  ok("cd ../out; sha256sum --quiet -c .verigate-written");
}

TEST_P(KeptWork, OwnFilesAreKnownByTheListOrByTheReceipt) {
  for (const std::string lost : {"receipt.json", ".verigate-written"}) {
    ok("verigate run --dotenv --check old true; rm .verigate/" + lost + "; verigate run");
    EXPECT_EQ(ok("cd .verigate; find . -type f | sort | xargs"),
              "./.gitignore ./.verigate-written ./junit.xml ./logs/c.log ./receipt.json");
  }
  EXPECT_THAT(sh("echo note >> .verigate/logs/c.log; verigate run"), exits(0, "was edited"));
  EXPECT_EQ(ok("cat .verigate/logs/c.log.~1~"), "note");
}

TEST_P(KeptWork, AReceiptThatWasCopiedOverTheGatesStays) {
  ok("verigate run --out ../ci --check other true; verigate run; cp ../ci/receipt.json .verigate");
  EXPECT_THAT(sh("touch new; verigate run"), exits(2));
  EXPECT_EQ(ok("cmp ../ci/receipt.json .verigate/receipt.json.~1~; ls .verigate"),
            "logs\nreceipt.json.~1~");
}

TEST_P(KeptWork, AFileSavedIntoTheOutputFolderDuringARunStaysAndIsNamed) {
  EXPECT_THAT(gate("echo mine > reports/review.md", "--out reports"),
              exits(0, "reports/review.md"));
  ok("verigate run --out reports; grep mine reports/review.md");
  EXPECT_THAT(*record("reports").ignored, ElementsAre("reports/review.md"));
}

TEST_P(KeptWork, ARefusedRunLeavesNoEarlierPass) {
  for (const std::string refused :
       {"touch new; verigate run", "echo '[' > verigate.yml; verigate run",
        "VERIGATE_KEY=short verigate run", "verigate run --only absent",
        "verigate run --matrix-from absent"}) {
    ok("git clean -fq; git checkout -q .; verigate run --dotenv; echo mine > .verigate/notes");
    EXPECT_THAT(sh(refused), exits(2));
    EXPECT_EQ(ok("cd .verigate; find . -type f | sort | xargs"), "./.gitignore ./notes") << refused;
  }
}

TEST_P(KeptWork, ARefusalLeavesTrackedResultsAndThoseOfARunningGate) {
  ok("verigate run");
  EXPECT_THAT(sh("flock .verigate verigate run"), exits(2, "another run"));
  commit("git add -f .verigate/receipt.json");
  EXPECT_THAT(sh("verigate run"), exits(2, "holds tracked files"));
  EXPECT_EQ(ok("git status --short"), "");
}

TEST_P(KeptWork, FoldersThatOnlyTheMatrixIgnoresAreSaved) {
  matrix("ignore: [drafts/]\nchecks: {c: git clean -fdq}");
  write("drafts/deep/chapter.md", "my chapter");
  EXPECT_THAT(sh("verigate run"), exits(0, "drafts/deep/chapter.md"));
  EXPECT_EQ(ok("cat ~/.local/state/verigate/rescue/*/*/drafts/deep/chapter.md"), "my chapter");
}

TEST_P(KeptWork, TheSameLossIsKeptOnce) {
  EXPECT_EQ(
      ok("for text in x y x x; do echo $text > a.txt; ! verigate run --allow-dirty --check c "
         "'echo > a.txt' >&2; done; cat ~/.local/state/verigate/rescue/*/*/a.txt | sort | xargs"),
      "x y");
}

TEST_P(KeptWork, ReceiptsThatAreAttachedAtOnceAreAllKept) {
  EXPECT_EQ(ok("for n in $(seq 8); do verigate run --check c$n true --out ../$n >&2; done\n"
               "for n in $(seq 8); do verigate attach ../$n/receipt.json >&2 & done; wait\n"
               "git notes --ref verigate show | wc -l"),
            "8");
}

TEST_P(KeptWork, TheSuggestedFetchKeepsReceiptsThatAreNotPushed) {
  ok("git clone -q . ../clone; verigate run; verigate attach; cd ../clone\n"
     "git commit -q --allow-empty -m empty; echo x > new; git add new; git commit -qm new\n"
     "verigate run; verigate attach\n"
     "advice=$(verigate verify --notes --commit origin/main | grep -o 'verigate sync' || true)\n"
     "sh -c \"$advice\"; verigate verify --notes; verigate verify --notes --commit origin/main");
}

TEST_P(KeptWork, UnderCommitAllAChecksOwnRepositoryHasItsOwnIndex) {
  matrix(
      "checks:\n  c: git diff --cached --name-only; cd $(mktemp -d); git init -q; touch f; git add "
      "f; git ls-files");
  write(".git/hooks/pre-commit", "#!/bin/sh\nexec verigate run --allow-dirty\n");
  for (const std::string files : {"-a", "a.txt"}) {
    EXPECT_EQ(ok("chmod +x .git/hooks/*; echo x >> a.txt; git commit -qm x " + files +
                 "; cat .verigate/logs/c.log"),
              "a.txt\nf");
  }
}

}  // namespace
}  // namespace verigate::testing
