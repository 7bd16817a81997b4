// Files whose user or group is not the gate's own, as below a team's setgid folder.

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class ForeignFiles : public Workbench {
 protected:
  static constexpr const char* kGitWrites =
      "date +%N > build/new; git add -f build/new; git commit -qm inside; git tag -am inside v1; "
      "git branch team/topic; date +%N > build/new; git stash -q; git stash pop -q; git gc -q; "
      "git log -1 --format=%s";

  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    ok(R"(git config --global safe.directory '*'; git branch team/old
          mkdir -p build/deep ~/.cache/tool/deep; echo old | tee build/deep/log ~/.cache/tool/deep/log
          chown -hR 4000:4000 $BENCH)");
  }

  /// Gives these to `owner` and the team, as core.sharedRepository would leave them.
  void share(const std::string& paths, const std::string& owner = "4000") const {
    ok("chown -hR " + owner + ":4001 " + paths + "; chmod -R g=u " + paths + "; find " + paths +
       " -type d -exec chmod g+s {} +");
  }

  [[nodiscard]] Ran as_member(const std::string& script) const {
    return sh("setpriv --reuid 4000 --regid 4000 --groups 4001 bash -ec " + quote(script));
  }

  /// It passes as a check, prints `text`, and does so again outside.
  void expect_as_outside(const std::string& script, const std::string& text,
                         const std::string& flags = "") const {
    const std::string state = "find ~/.cache .git build/deep -type f -exec cksum {} + | sort";
    const std::string before = ok(state);
    const Ran ran =
        as_member("verigate run --sandbox namespaces " + flags + " --check c " + quote(script));
    EXPECT_THAT(ran, exits(0));
    EXPECT_EQ(ok("cat .verigate/logs/c.log"), text);
    EXPECT_EQ(ok(state), before);
    EXPECT_THAT(as_member(script), exits(0, text));
  }
};
// Only root can give files away.
INSTANTIATE_TEST_SUITE_P(As, ForeignFiles, ::testing::Values(User::kRoot), name_of_user);

TEST_P(ForeignFiles, GitWritesInACheckoutOfAnotherGroup) {
  share("$BENCH/repo $BENCH/home");
  expect_as_outside(kGitWrites, "inside");
}

TEST_P(ForeignFiles, GitWritesInAColleaguesCheckout) {
  share(".", "4002");
  expect_as_outside(kGitWrites, "inside");
}

TEST_P(ForeignFiles, GitWritesWhereOnlySomeOfItsFilesAreForeign) {
  share(".git/logs/refs/heads .git/refs/heads/team");
  expect_as_outside(kGitWrites, "inside");
}

TEST_P(ForeignFiles, ASharedCacheTakesWrites) {
  ok("ln -s log ~/.cache/tool/deep/link; touch -d @1000000 ~/.cache/tool/deep/log");
  share("~/.cache/tool");
  expect_as_outside(
      "cd ~/.cache/tool/deep; stat -c %Y log; echo new >> log; mv link other; mkdir more; cat "
      "other; cd ..; rm -r deep",
      "1000000\nold\nnew");
}

TEST_P(ForeignFiles, AnIsolatedWorkspaceTakesWritesInAnIgnoredFolder) {
  share("build/deep");
  expect_as_outside("echo new >> build/deep/log; cat build/deep/log", "old\nnew",
                    "--workspace isolated");
}

TEST_P(ForeignFiles, AnIsolatedWorkspaceTakesWritesInACoveredFolder) {
  ok("chgrp 4001 src");
  expect_as_outside("mkdir src/build; ls src", "b.txt\nbuild", "--workspace isolated");
}

TEST_P(ForeignFiles, RootWritesToGitInAUsersCheckoutOfAThirdGroup) {
  share(".git/logs .git/refs");
  EXPECT_EQ(inside(kGitWrites), "inside");
}

}  // namespace
}  // namespace verigate::testing
