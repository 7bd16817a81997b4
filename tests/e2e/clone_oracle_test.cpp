// A check in a clean run must see what it would in a fresh clone.

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// Prints all that a check can learn from the files, and git's view of them.
constexpr const char* kLook = R"(export LC_ALL=C
  find . -name .git -prune -o -printf '%y %m %p %l\n' | sort
  find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha1sum
  git rev-parse 'HEAD^{tree}'; git status --porcelain)";

class CloneOracle : public Workbench {
 protected:
  [[nodiscard]] std::string in_a_clone() const {
    return ok(
        "rm -rf $BENCH/clone; git clone -q --recurse-submodules . $BENCH/clone; cd $BENCH/clone\n" +
        std::string(kLook));
  }

  /// For committed work. The later runs start from the checkout that the first one left.
  void expect_as_cloned() const {
    const std::string expected = in_a_clone();
    for (const char* flags : {"--clean", "--staged --sandbox landlock", "--commit HEAD"})
      EXPECT_EQ(inside(kLook, flags), expected) << flags;
    EXPECT_THAT(sh("verigate verify --clean --commit HEAD --check c " + quote(kLook)), exits(0));
  }

  /// For uncommitted work, which this then commits.
  void expect_as_committed() const {
    const std::string seen = inside(kLook, "--clean");
    commit();
    EXPECT_EQ(seen, in_a_clone());
    EXPECT_THAT(sh("verigate verify --clean --commit HEAD --check c " + quote(kLook)), exits(0));
  }

  void add_submodule() const {
    commit(R"(for name in inner lib; do
                git init -q ../$name; echo $name > ../$name/f; echo '*.o' > ../$name/.gitignore
                [ $name = inner ] || git -C ../lib submodule -q add $BENCH/inner deep
                git -C ../$name add -A; git -C ../$name commit -qm one
              done
              git submodule -q add $BENCH/lib src/lib; git submodule -q update --init --recursive)");
  }
};
FOR_ORDINARY_USER(CloneOracle);

TEST_P(CloneOracle, LineEndingsSymlinksModesAndOddNames) {
  ok(R"(printf '*.bat text eol=crlf\n*.sh text eol=lf\nid.c ident\n' > .gitattributes
        printf 'a\nb\n' > x.bat; printf 'a\r\nb\r\n' > x.sh; echo '$Id$' > id.c; chmod 700 x.sh
        ln -s a.txt link; ln -s ../nowhere src/dangling; ln -s src folder
        touch 'two words' $'new\nline' ./-dash ü; mkdir empty build; touch build/stale
        echo mine >> .git/info/exclude; touch mine)");
  expect_as_committed();
  expect_as_cloned();
  ok("echo '*.txt eol=crlf' >> .gitattributes; rm link folder; mkdir link; touch link/f; "
     "chmod -x x.sh; rm -r src; touch src");
  expect_as_committed();
}

TEST_P(CloneOracle, TheUsersSettingsCountAndTheRepositorysDoNot) {
  ok(R"(git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean cat
        echo 'a.txt filter=up' > .gitattributes; echo 'b.txt eol=crlf' > .git/info/attributes)");
  commit();
  expect_as_cloned();
  ok("git config --global core.autocrlf true");
  expect_as_cloned();
}

TEST_P(CloneOracle, Submodules) {
  add_submodule();
  ok("touch src/lib/x.o");
  expect_as_cloned();
  const std::string expected = in_a_clone();
  ok("echo edited > src/lib/deep/f");
  EXPECT_EQ(inside("cat src/lib/deep/f", "--clean"), "edited");
  EXPECT_THAT(sh("verigate verify --commit HEAD --check c 'cat src/lib/deep/f'"), exits(1));
  EXPECT_EQ(inside(kLook, "--staged"), expected);
  ok("git submodule -q deinit -f --all");
  EXPECT_EQ(inside(kLook, "--clean"), expected);
}

TEST_P(CloneOracle, ASubmoduleThatTheMachineLacksIsRefused) {
  add_submodule();
  ok("git clone -q . ../thin");
  launch.cwd = bench.path() / "thin";
  EXPECT_THAT(gate("true", "--clean"),
              AllOf(exits(2, "'src/lib' is not on this machine"), exits(2, "submodule update")));
  launch.cwd = repo;
  ok("git update-index --cacheinfo 160000," + std::string(40, 'a') + ",src/lib");
  EXPECT_THAT(gate("true", "--staged"), exits(2, "lacks the commit aaaaaaaaaaaa"));
}

TEST_P(CloneOracle, Lfs) {
  REQUIRE_PROGRAM("git-lfs");
  commit("git lfs install --skip-repo; git lfs track '*.bin'; seq 1000 > big.bin");
  expect_as_cloned();
  EXPECT_EQ(inside("git hash-object big.bin", "--clean --sandbox landlock"),
            ok("git rev-parse HEAD:big.bin"));
  ok("git show HEAD:big.bin > big.bin");
  EXPECT_EQ(inside("wc -l < big.bin", "--clean"), "1000");
  ok("seq 2000 > big.bin");
  expect_as_committed();
  commit("seq 3000 > big.bin");
  ok("rm -r .git/lfs/objects");
  EXPECT_THAT(gate("true", "--commit HEAD"),
              AllOf(exits(2, "lacks the LFS content of big.bin"), exits(2, "git lfs fetch")));
}

TEST_P(CloneOracle, ASparseCheckoutIsCheckedWhole) {
  ok("git sparse-checkout set --cone --sparse-index elsewhere; test ! -e src");
  expect_as_cloned();
  ok("echo more >> a.txt");
  expect_as_committed();
}

TEST_P(CloneOracle, ALinkedWorktree) {
  add_submodule();
  ok("git worktree add -q ../linked -b side");
  launch.cwd = bench.path() / "linked";
  commit("echo side > a.txt");
  expect_as_cloned();
  EXPECT_EQ(inside("git branch --show-current", "--clean"), "side");
}

TEST_P(CloneOracle, AShallowClone) {
  commit("git branch old; echo more > a.txt");
  commit("git tag -am v1 v1");
  EXPECT_EQ(inside("git describe --abbrev=0; git rev-list --count HEAD", "--clean"), "v1\n3");
  commit("git checkout -q old; touch theirs");
  ok("git clone -q --depth 1 --no-single-branch -b main file://$PWD ../shallow");
  launch.cwd = bench.path() / "shallow";
  expect_as_cloned();
  EXPECT_EQ(inside("git rev-list --count HEAD", "--clean"), "1");
  EXPECT_THAT(gate("true", "--merge origin/old"), exits(2, "fetch --unshallow"));
}

TEST_P(CloneOracle, NoCommitYetInEitherObjectFormat) {
  for (const std::string format : {"sha1", "sha256"}) {
    ok("rm -rf .git; git init -q --object-format=" + format + "; git add a.txt");
    EXPECT_EQ(inside("ls", "--staged"), "a.txt");
    EXPECT_THAT(gate("true", "--commit HEAD"), exits(2, "HEAD"));
    expect_as_committed();
  }
}

TEST_P(CloneOracle, ABareRepository) {
  matrix("checks: {c: " + std::string("'cat a.txt; git log -1 --format=%s'}"));
  ok("git clone -q --bare . ../bare.git");
  launch.cwd = bench.path() / "bare.git";
  EXPECT_THAT(sh("verigate run --commit main"), exits(2, "--out"));
  EXPECT_THAT(sh("verigate run --commit main --out ../out"), exits(0, "\none\nmore\n"));
  EXPECT_THAT(sh("verigate verify --clean --commit main ../out/receipt.json"), exits(0));
}

TEST_P(CloneOracle, AMergeIsTheOneThatGitMakes) {
  commit("seq 20 > list; echo '*.log merge=union' > .gitattributes; echo a > n.log");
  commit("git checkout -qb work; sed -i s/^2$/two/ list; echo b >> n.log");
  commit("git checkout -q main; git mv list moved; sed -i s/^19$/x/ moved; echo c >> n.log");
  ok("git checkout -q work");
  const std::string seen = inside(kLook, "--merge main");
  EXPECT_EQ(record().source, "merge");
  const std::string verify = "verigate verify --clean --commit HEAD --check c " + quote(kLook);
  EXPECT_THAT(sh(verify), exits(1, "another"));
  ok("git checkout -q main; git merge -q --no-edit work");
  EXPECT_EQ(seen, in_a_clone());
  EXPECT_THAT(sh(verify), exits(0));
}

}  // namespace
}  // namespace verigate::testing
