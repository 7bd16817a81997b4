#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Repositories : public Workbench {
 protected:
  /// A clean tree passes with git usable inside, an edit to `file` is caught, and it is then dirty.
  void expect_works(const std::string& file = "a.txt") const {
    EXPECT_EQ(inside("git status --porcelain"), "");
    EXPECT_EQ(record().commit, ok("git rev-parse HEAD"));
    for (const char* mode : {"--workspace isolated", ""}) {
      EXPECT_THAT(gate("echo x >> " + file, mode), exits(3));
      EXPECT_THAT(changes(), ElementsAre("modified " + file));
    }
    EXPECT_THAT(gate("true"), exits(2, "modified: " + file));
  }

  void enter(const std::string& script) {
    ok(script);
    launch.cwd = bench.path() / "other";
  }

  void add_submodule() const {
    commit("git clone -q . ../library; git submodule -q add ../library lib");
  }
};
FOR_BOTH_USERS(Repositories);

TEST_P(Repositories, LinkedWorktree) {
  enter("git worktree add -q ../other");
  expect_works();
}

TEST_P(Repositories, Submodule) {
  add_submodule();
  EXPECT_EQ(ok("verigate fingerprint"),
            ok("cp -a . ../flat; cd ../flat; rm -rf .git lib/.git; verigate fingerprint"));
  expect_works("lib/a.txt");
}

TEST_P(Repositories, SubmoduleAtAnotherCommitIsDirty) {
  add_submodule();
  ok("git -C lib commit -q --allow-empty -m later");
  EXPECT_THAT(gate("true"), exits(2, "at another commit: lib"));
}

TEST_P(Repositories, SubmoduleThatIsNotInitialised) {
  add_submodule();
  enter("git clone -q . ../other");
  expect_works();
}

TEST_P(Repositories, NestedRepository) {
  ok("git clone -q . nested");
  EXPECT_THAT(gate("true"), exits(2, "untracked: nested/"));
  EXPECT_THAT(
      gate("mkdir nested/build; touch nested/build/x; echo x >> nested/a.txt", "--allow-dirty"),
      exits(3));
  EXPECT_THAT(changes(), ElementsAre("modified nested/a.txt"));
}

TEST_P(Repositories, ShallowClone) {
  commit();
  enter("git clone -q --depth 1 file://$PWD ../other");
  expect_works();
}

TEST_P(Repositories, PartialClone) {
  enter(
      "git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD "
      "../other");
  expect_works();
}

TEST_P(Repositories, CloneThatBorrowsObjects) {
  enter("git clone -q --shared . ../other");
  expect_works();
}

TEST_P(Repositories, SparseCheckout) {
  ok("git sparse-checkout set none");
  expect_works();
}

TEST_P(Repositories, SparseIndex) {
  ok("git sparse-checkout set --sparse-index none");
  expect_works();
}

TEST_P(Repositories, SplitIndex) {
  ok("git update-index --split-index");
  expect_works();
}

TEST_P(Repositories, IndexVersionFour) {
  ok("git update-index --index-version 4");
  expect_works();
}

TEST_P(Repositories, Sha256Objects) {
  commit("rm -rf .git; git init -q --object-format=sha256");
  EXPECT_EQ(ok("verigate fingerprint"), ok("git rev-parse HEAD^{tree}"));
  expect_works();
}

TEST_P(Repositories, GitIsNeededOnlyWhereLibgit2CannotRead) {
  const std::string run = "PATH=$BENCH/bin verigate run --check c true";
  EXPECT_THAT(sh(run), exits(0));
  commit("rm -rf .git; git init -q --object-format=sha256");
  EXPECT_THAT(sh(run), exits(2, "Install git"));
}

TEST_P(Repositories, DetachedHead) {
  ok("git checkout -q --detach");
  expect_works();
}

TEST_P(Repositories, UnbornHead) {
  ok("rm -rf .git; git init -q");
  EXPECT_THAT(gate("true"), exits(2, "untracked: a.txt"));
  EXPECT_THAT(gate("git status", "--allow-dirty"), exits(0));
  EXPECT_EQ(record().commit, std::nullopt);
}

TEST_P(Repositories, AFolderThatIsNoRepository) {
  ok("rm -rf .git");
  EXPECT_THAT(gate("mkdir build; touch build/x"), exits(0));
  EXPECT_EQ(record().commit, std::nullopt);
  EXPECT_EQ(record().fingerprint.hex(), fingerprint_by_git());
  EXPECT_THAT(gate("touch new"), exits(3));
}

TEST_P(Repositories, AnotherUsersCheckout) {
  if (GetParam() != User::kRoot) GTEST_SKIP() << "only root can give files away";
  ok("chown -R 1234:1234 .; git config --global safe.directory '*'");
  EXPECT_EQ(inside("mkdir build; touch build/x; git stash -q; git log --format=%s"), "first");
  expect_works();
}

TEST_P(Repositories, ARunFromASubfolder) {
  matrix("checks:\n  c: test -f a.txt\n");
  EXPECT_THAT(sh("cd src; verigate run"), exits(0));
  EXPECT_THAT(sh("cd /; verigate verify -C $BENCH/repo/src"), exits(0));
  EXPECT_THAT(sh("cd src; verigate run --check c 'echo x >> a.txt'"), exits(3, "modified  a.txt"));
}

TEST_P(Repositories, ARunFromAGitHook) {
  write(".git/hooks/pre-commit",
        "#!/bin/sh\nverigate run --allow-dirty --check c 'git status; cd /tmp; git init -q t; git "
        "-C t status'\n");
  enter(
      "chmod +x .git/hooks/pre-commit; echo x >> a.txt; git commit -qam one; git worktree add -q "
      "../other");
  ok("echo y >> a.txt; git commit -qam two");
  EXPECT_EQ(record().fingerprint.hex(), fingerprint_by_git());
  EXPECT_EQ(ok("git status --porcelain"), "");
}

TEST_P(Repositories, OddNames) {
  commit(R"(mkdir 'a b' $'new\nline'; touch 'a b/"q"' $'new\nline/\xff' -- -rf 'a-' a0 é)");
  EXPECT_EQ(ok("verigate fingerprint"), fingerprint_by_git());
  EXPECT_THAT(gate(R"(echo x > $'new\nline/\xff')"), exits(3, R"(new\x0Aline/\xFF)"));
  ok("git checkout -q .; git update-index --split-index");
  expect_works();
}

TEST_P(Repositories, AWorkspaceWithAnOddPath) {
  ok("mv ../repo '../a b,c:d'");
  launch.cwd = bench.path() / "a b,c:d";
  expect_works();
}

TEST_P(Repositories, DirtinessTrustsNoIndexFlag) {
  ok("git update-index --assume-unchanged a.txt; git update-index --skip-worktree src/b.txt; echo "
     "x | tee a.txt src/b.txt");
  EXPECT_EQ(ok("git status --porcelain"), "");
  EXPECT_THAT(gate("true"), exits(2, "modified: a.txt\n    modified: src/b.txt"));
}

TEST_P(Repositories, AStagedChangeIsDirty) {
  ok("echo x > a.txt; git add a.txt; echo one > a.txt; git rm -q --cached src/b.txt");
  EXPECT_THAT(gate("true"), exits(2, "2 paths"));
}

TEST_P(Repositories, ConvertedLineEndingsAreClean) {
  commit("echo 'a.txt text eol=crlf' > .gitattributes");
  ok(R"(git config core.autocrlf true; rm a.txt src/b.txt; git checkout -q .; grep -q $'\r' a.txt src/b.txt)");
  expect_works();
}

TEST_P(Repositories, FileModeFalseIsRespected) {
  ok("chmod +x a.txt");
  EXPECT_THAT(gate("true"), exits(2));
  ok("git config core.fileMode false");
  expect_works();
}

TEST_P(Repositories, LfsFilesAreClean) {
  if (!has_program("git-lfs")) GTEST_SKIP() << "needs git-lfs";
  commit("git lfs install --local; git lfs track '*.bin'; echo large > x.bin");
  EXPECT_THAT(ok("git show HEAD:x.bin; touch x.bin"), HasSubstr("oid sha256:"));
  expect_works("x.bin");
}

TEST_P(Repositories, ConfigurationIncludedByRemote) {
  ok(R"(git remote add origin https://example.org/a; echo '*.swp' > ~/ignored; touch a.swp
        git config -f ~/work core.excludesFile ~/ignored; git config --global 'includeIf.hasconfig:remote.*.url:https://example.org/**.path' ~/work)");
  EXPECT_THAT(gate("true"), exits(0));
}

class AnotherUsersCheckout : public Workbench {};
INSTANTIATE_TEST_SUITE_P(As, AnotherUsersCheckout, ::testing::Values(User::kRoot), name_of_user);

TEST_P(AnotherUsersCheckout, RootReadsAThirdUsersFilesAndLeavesNoneOfItsOwn) {
  ok("mkdir -m 700 build; echo third > build/f; chown -R 65534:65534 .; chown -R 4242:4242 build");
  EXPECT_EQ(inside("cat build/f"), "third");
  EXPECT_EQ(ok("find . -uid 0"), "");
}

TEST_P(Repositories, ANameThatLibgit2RefusesDoesNotStopAConversion) {
  commit(
      "git config core.protectNTFS false; touch 'git~1'; echo '*.txt text' > .gitattributes; "
      "printf 'one\\r\\n' > a.txt");
  EXPECT_THAT(gate("true"), exits(0));
}

}  // namespace
}  // namespace verigate::testing
