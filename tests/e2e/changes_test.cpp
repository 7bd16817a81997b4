#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Changes : public Workbench {
 protected:
  /// Tries a check in both modes that allow writes, between two that change nothing.
  void expect_changes(const std::string& command, const std::vector<std::string>& expected) const {
    for (const std::string mode : {"isolated", "in-place"}) {
      const Ran ran = sh("verigate run --workspace " + mode + " --check before true --check c " +
                         quote(command) + " --check after true");
      EXPECT_THAT(ran, expected.empty() ? exits(0) : exits(3, "check 'c' left")) << mode;
      EXPECT_EQ(changes(), expected) << mode;
    }
  }

  /// Lets the files' timestamps grow old enough to be trusted, and fills the hash cache.
  void settle() const { ok("sleep 0.1; verigate fingerprint"); }
};
FOR_BOTH_USERS(Changes);

TEST_P(Changes, ContentWithSizeAndTimeRestored) {
  settle();
  expect_changes("cp -p a.txt /tmp/ref; echo ONE > a.txt; touch -r /tmp/ref a.txt",
                 {"modified a.txt"});
}

TEST_P(Changes, ContentInTheInstantOfTheLastLook) {
  for (int i = 0; i < 10; ++i) {
    ok("echo one > a.txt; touch -d @1 a.txt; ! verigate run --check c 'echo ONE > a.txt; touch -d "
       "@1 a.txt'");
    EXPECT_THAT(changes(), ElementsAre("modified a.txt"));
  }
}

TEST_P(Changes, ContentThroughMmap) {
  settle();
  expect_changes("attempt mmap a.txt", {"modified a.txt"});
}

TEST_P(Changes, ContentThroughMmapOnTmpfs) {
  const Scratch memory("/dev/shm");
  fs::permissions(memory.path(), fs::perms::all);
  ok("cp -a . " + quote(memory.path() / "repo"));
  launch.cwd = memory.path() / "repo";
  settle();
  expect_changes("attempt mmap a.txt", {"modified a.txt"});
}

TEST_P(Changes, ContentThroughAHardLink) {
  ok("mkdir build; ln a.txt build/link");
  settle();
  EXPECT_THAT(gate("echo ONE > build/link"), exits(3));
  EXPECT_THAT(changes(), ElementsAre("modified a.txt"));
}

TEST_P(Changes, AdditionsDeletionsAndRenames) {
  expect_changes("mkdir -p new/deep; touch new/deep/x; rm a.txt; mv src lib",
                 {"deleted a.txt", "added lib/b.txt", "added new/deep/x", "deleted src/b.txt"});
}

TEST_P(Changes, AFolderRemovedAndMadeAgain) {
  expect_changes("rm -r src; mkdir src", {"deleted src/b.txt"});
}

TEST_P(Changes, TheExecutableBitEvenIfGitIgnoresIt) {
  ok("git config core.fileMode false");
  expect_changes("chmod +x a.txt", {"mode a.txt"});
}

TEST_P(Changes, SymlinkTargets) {
  commit("ln -s a.txt link");
  expect_changes("ln -sfn src link; rm a.txt; ln -s /dev/zero a.txt",
                 {"modified a.txt", "modified link"});
}

TEST_P(Changes, AFileReplacedByAFolderOrFifo) {
  expect_changes("rm a.txt src/b.txt; mkdir a.txt; mkfifo src/b.txt",
                 {"deleted a.txt", "deleted src/b.txt"});
}

TEST_P(Changes, AFolderReplacedByASymlinkToItsCopy) {
  expect_changes("mkdir build; mv src build; ln -s build/src src",
                 {"added src", "deleted src/b.txt"});
}

TEST_P(Changes, FilesHiddenByEditingIgnoreRules) {
  expect_changes("echo new >> .git/info/exclude; echo '*' > src/.gitignore; touch new src/x",
                 {"added new", "added src/.gitignore", "added src/x"});
}

TEST_P(Changes, FilesHiddenByIndexFlags) {
  expect_changes(
      "git update-index --assume-unchanged a.txt; git update-index --skip-worktree src/b.txt; echo "
      "x | tee a.txt src/b.txt",
      {"modified a.txt", "modified src/b.txt"});
}

TEST_P(Changes, ATrackedFileInAnIgnoredFolder) {
  commit("mkdir build; echo x > build/kept; git add -f build/kept");
  expect_changes("echo y > build/kept; touch build/other", {"modified build/kept"});
}

TEST_P(Changes, APlantedRepository) { expect_changes("git init -q src", {"added src/.git"}); }

TEST_P(Changes, AnUnreadableFileIsNeverSkipped) {
  if (GetParam() == User::kRoot) GTEST_SKIP() << "root reads everything";
  EXPECT_THAT(gate("chmod 0 a.txt; mkdir -m 0 closed"), exits(3, "a.txt (cannot be read"));
  EXPECT_THAT(changes(), ElementsAre("modified a.txt", "added closed/"));
  EXPECT_THAT(gate("true"), exits(2, "cannot read 'a.txt'"));
  EXPECT_THAT(sh("verigate fingerprint"), exits(2));
}

TEST_P(Changes, IgnoredOutputAndCachesAreNone) {
  expect_changes(
      "mkdir -p build empty src/__pycache__ .mypy_cache .pytest_cache .ruff_cache; mkfifo pipe;"
      "touch build/x src/__pycache__/x .{mypy,pytest,ruff}_cache/x",
      {});
}

TEST_P(Changes, ANewFolderThatIgnoresItselfIsNoneAndIsNamed) {
  expect_changes("mkdir .tool; echo '*' > .tool/.gitignore; touch .tool/x", {});
  EXPECT_THAT(record().checks[1].caches, ElementsAre(".tool/"));
  EXPECT_EQ(record().fingerprint.hex(), fingerprint_by_git());
}

TEST_P(Changes, RewritesAndUndoneEditsAreOnlyTouched) {
  expect_changes("echo x > a.txt; echo one > a.txt; cp src/b.txt new; mv new src/b.txt; git status",
                 {});
  EXPECT_THAT(record().checks[1].touched, ElementsAre("a.txt", "src/b.txt"));
}

TEST_P(Changes, TheDiffIsShownAndBounded) {
  const Ran ran = gate("echo extra >> a.txt; seq 100000 > src/b.txt");
  EXPECT_THAT(ran, exits(3, "--- a.txt\n@@ -1 +1,2 @@\n one\n+extra\n"));
  EXPECT_THAT(ran.out, HasSubstr("more lines not shown"));
  EXPECT_LT(ran.out.size(), 2000U);
}

TEST_P(Changes, ADamagedHashCacheIsDiscarded) {
  settle();
  const fs::path cache = ok("ls ~/.local/state/verigate/hashes/*");
  const std::string good = read_file(cache);
  const std::string expected = fingerprint_by_git();
  for (std::size_t at = 0; at < good.size(); at += 37) {
    std::string bad = good;
    bad[at] = static_cast<char>(~bad[at]);
    write_file(cache, at % 2 == 0 ? bad : good.substr(0, at));
    EXPECT_EQ(ok("verigate fingerprint"), expected) << at;
  }
}

TEST_P(Changes, IgnoredFoldersAreNeverOpened) {
  if (GetParam() == User::kRoot) GTEST_SKIP() << "root reads everything";
  ok("mkdir -m 0 build");
  EXPECT_THAT(gate("true"), exits(0));
}

TEST_P(Changes, AWriteThroughAMappingThatWasAlreadyDirty) {
  Process outsider("attempt mmap-twice a.txt build/go", launch);
  ASSERT_TRUE(eventually([&] { return !outsider.output_so_far().empty(); }));
  const std::string before = ok("sleep 0.1; verigate fingerprint");
  EXPECT_THAT(gate("mkdir build; touch build/go; while [ -e build/go ]; do sleep 0.01; done"),
              exits(3, "a.txt"));
  EXPECT_NE(ok("verigate fingerprint"), before);
}

TEST_P(Changes, AreSeenOnceBoundariesOnlyStat) {
  commit("ln -s a.txt link");
  // By the third check every stamp is old enough to be trusted.
  for (const std::string mode : {"in-place", "isolated"}) {
    for (const char* change :
         {"echo eno > a.txt", "touch src/new", "touch empty/new", "rm src/b.txt", "chmod +x a.txt",
          "ln -sfn src link", "mv src build/src; ln -s build/src src", ": > cache/.gitignore"}) {
      ok("git clean -qfdx; git reset -q --hard; mkdir empty build; sleep 0.1");
      const std::string first = std::string(change).ends_with("gitignore")
                                    ? "mkdir cache; echo '*' > cache/.gitignore"
                                    : "true";
      EXPECT_THAT(sh("verigate run --workspace " + mode + " --check a " + quote(first) +
                     " --check b 'sleep 0.1' --check c " + quote(change)),
                  exits(3, "check 'c' left"))
          << change;
    }
  }
}

TEST_P(Changes, AFileAddedBelowAnOverlayIsSeen) {
  const std::string mounted =
      "unshare -Urm sh -ec 'mount -t overlay -o "
      "userxattr,lowerdir=lower,upperdir=upper,workdir=work x merged; cd merged; ";
  ok("cd ..; mkdir -p lower/src upper/src work merged; echo a > lower/src/a; echo b > upper/src/b");
  if (sh("cd ..; " + mounted + "true'").status != 0) GTEST_SKIP() << "needs an overlay";
  const std::string before = ok("cd ..; " + mounted + "sleep 0.1; verigate fingerprint'");
  EXPECT_NE(ok("cd ..; echo c > lower/src/c; " + mounted + "verigate fingerprint'"), before);
}

TEST_P(Changes, OnAnOverlayAWriteToAnIgnoredFolderIsNoOutsideWrite) {
  // It copies src up, which gives that a new ctime as a move would.
  ok("mkdir src/build; cd ..; mkdir upper work merged; sleep 0.1");
  EXPECT_THAT(sh("cd ..; unshare -Urm sh -ec 'mount -t overlay -o "
                 "userxattr,lowerdir=repo,upperdir=upper,workdir=work x merged; cd merged; "
                 "verigate run --workspace read-only --check c \"touch src/build/x\"'"),
              exits(0));
  ok("test -e ../upper/src/build/x");
}

}  // namespace
}  // namespace verigate::testing
