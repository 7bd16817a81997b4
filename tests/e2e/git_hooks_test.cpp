#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class GitHooks : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    const std::string marks = bench.path() / "marks";
    ok("mkdir ../marks; touch ../marks/runs; git init -q --bare ../server; git remote add origin "
       "../server");
    matrix("checks: {c: {run: echo >> " + marks + "/runs; grep one a.txt, writable: " + marks +
           "}}");
  }

  [[nodiscard]] int runs() const { return std::stoi(ok("wc -l < $BENCH/marks/runs")); }
  void branch(const std::string& name, const std::string& script) const {
    ok("git checkout -qb " + name + "; " + script +
       "; git add -A; git commit -qnm x; git checkout -q main");
  }
  [[nodiscard]] std::string on_server() const {
    return ok("git -C ../server for-each-ref --format='%(refname:short)' | xargs");
  }
};
FOR_BOTH_USERS(GitHooks);

TEST_P(GitHooks, PreCommitChecksWhatIsCommitted) {
  ok("verigate hook install pre-commit");
  EXPECT_THAT(sh("echo bad > a.txt; git add a.txt; echo one > a.txt; git commit -m x"),
              exits(1, "To rerun c: verigate run --only c --staged"));
  EXPECT_THAT(sh("git commit -am x --allow-empty"), exits(0, "PASSED"));
  EXPECT_THAT(sh("echo bad > a.txt; git commit -m x a.txt"),
              exits(1, "verigate run --only c --clean"));
  EXPECT_THAT(sh("echo new > new; git add new; git commit -m x"), exits(0, "PASSED"));
  EXPECT_THAT(sh("git rm -q verigate.yml; git commit -m x"),
              exits(1, "would leave no verigate.yml"));
  ok("git reset -q --hard; git worktree add -q ../linked");
  EXPECT_THAT(sh("cd ../linked; echo bad > a.txt; git commit -am x"), exits(1, "FAILED"));
  EXPECT_THAT(sh("cd ../linked; echo one more > a.txt; git commit -am x"), exits(0, "PASSED"));
  ok("git checkout -qb old $(git rev-list --max-parents=0 HEAD); echo bad > a.txt; git commit -am "
     "x");
}

TEST_P(GitHooks, PrePushChecksEachRef) {
  branch("good", "echo one more > a.txt");
  branch("bad", "echo bad > a.txt");
  branch("bare", "git rm -q verigate.yml");
  ok("git tag -am x v1 good; git tag -am x v2 bad; git tag blob HEAD:a.txt; git notes add -m x; "
     "git branch old $(git rev-list --max-parents=0 HEAD); verigate hook install pre-push; echo "
     "bad > a.txt");
  EXPECT_THAT(sh("git push origin good main bad"), exits(1, "refs/heads/bad did not pass"));
  EXPECT_THAT(sh("git push origin v2"), exits(1, "refs/tags/v2 did not pass"));
  EXPECT_THAT(sh("git push origin bare"), exits(1, "would leave no verigate.yml"));
  EXPECT_EQ(on_server(), "");
  EXPECT_THAT(sh("git push origin main good v1 blob old refs/notes/commits"),
              exits(0, "has no matrix"));
  EXPECT_THAT(ok("git push --porcelain --dry-run origin main:other"), Not(HasSubstr("verigate")));
  const int before = runs();
  ok("git push origin :good; git push origin main");
  EXPECT_EQ(runs(), before);
  EXPECT_EQ(on_server(), "main old notes/commits blob v1");
  EXPECT_EQ(ok("cat a.txt"), "bad");
  EXPECT_THAT(sh("git push -f origin old:main"), exits(1, "would leave no verigate.yml"));
  EXPECT_THAT(sh("git push --no-verify origin bare; git push origin bare:new"),
              exits(1, "would leave no"));
}

class HookReuse : public GitHooks {};
FOR_ORDINARY_USER(HookReuse);

TEST_P(HookReuse, WhatWasJustCheckedIsNotCheckedAgain) {
  ok("verigate hook install pre-commit; verigate hook install pre-push; verigate run; git push "
     "origin main");
  EXPECT_EQ(runs(), 1);
  ok("echo one 2 > a.txt; git add a.txt; verigate run --staged --reuse; git commit -m x");
  ok("git checkout -qb other; echo one 3 > a.txt; git commit -am x");
  EXPECT_THAT(sh("git push origin main other"), exits(0, "has passed already"));
  EXPECT_EQ(runs(), 3);
}

TEST_P(HookReuse, APassThatVerifyWouldRejectDoesNotCount) {
  matrix("checks: {a: 'true', b: test -e helper}");
  ok("verigate hook install pre-push; verigate run --only a");
  EXPECT_THAT(sh("git push origin main"), exits(1, "failed: b"));
  ok("echo helper > .git/info/exclude; touch helper; verigate run");
  EXPECT_THAT(sh("git push origin main"), exits(1, "failed: b"));
  matrix("checks: {b: {run: test -z \"$BREAK\", pass-env: BREAK}}");
  EXPECT_THAT(sh("rm helper; verigate run; verigate attach; export BREAK=1; verigate run || git "
                 "push origin main"),
              exits(1, "did not pass"));
}

class HookFiles : public GitHooks {};
FOR_ORDINARY_USER(HookFiles);

TEST_P(HookFiles, AHookThatIsThereStillRunsAsItself) {
  write(".git/hooks/dispatch", R"sh(#!/bin/sh
    here=$(dirname "$0"); test "$(readlink "$0")" = dispatch || exit 0
    $(find "$here/$(basename "$0").d" -type f) "$@" > "$here/said"; test ! -e "$here/../../../veto")sh");
  write(".git/hooks/pre-push.d/part", "echo $1; cut -d' ' -f1");
  ok("cd .git/hooks; chmod +x dispatch */part; ln -s dispatch pre-push");
  const std::string before = ok("ls -l --time-style=+ .git/hooks; ls -A .git | grep -v refs");
  ok("verigate hook install pre-push; verigate hook install pre-push");
  EXPECT_THAT(sh("touch ../veto; git push origin main"), exits(1));
  EXPECT_EQ(runs(), 0);
  EXPECT_THAT(sh("rm ../veto; git push origin main"), exits(0, "PASSED"));
  EXPECT_EQ(ok("cat .git/hooks/said; rm .git/hooks/said"), "origin\nrefs/heads/main");
  ok("verigate hook uninstall pre-push");
  EXPECT_THAT(sh("verigate hook uninstall pre-push"), exits(0, "no pre-push hook"));
  EXPECT_EQ(ok("ls -l --time-style=+ .git/hooks; ls -A .git | grep -v refs"), before);
}

TEST_P(HookFiles, WhatAKeptHookRemovesFromItsFolderIsGone) {
  ok(R"sh(cd .git/hooks; echo 'rm "$(dirname "$0")/once"' > pre-commit; chmod +x pre-commit; touch once)sh");
  ok("verigate hook install pre-commit; git commit --allow-empty -m x");
  EXPECT_THAT(sh("git commit --allow-empty -m x"), exits(1, "once"));
}

TEST_P(HookFiles, NoneIsLost) {
  ok("echo first > .git/hooks/pre-commit; verigate hook install pre-commit; git commit "
     "--allow-empty -m x");
  ok("echo '# mine' >> .git/hooks/pre-commit; verigate hook install pre-commit");
  EXPECT_THAT(sh("verigate hook uninstall pre-commit"), exits(2, "has been edited"));
  EXPECT_EQ(ok("tail -1 .git/hooks/pre-commit"), "# mine");
  EXPECT_THAT(sh("echo second > .git/hooks/pre-commit; verigate hook install pre-commit"),
              exits(2, "two hooks"));
  EXPECT_EQ(ok("cat .git/hooks/*"), "second\nfirst");
  EXPECT_THAT(sh("ln -sf pre-commit.before-verigate .git/hooks/pre-commit; verigate hook install "
                 "pre-commit"),
              exits(0));
  EXPECT_EQ(ok("verigate hook uninstall pre-commit >&2; cat .git/hooks/*"), "first");
  EXPECT_THAT(sh("ln -s pre-commit .git/hooks/commit-msg; verigate hook install pre-commit"),
              exits(2, "'commit-msg' is a symlink"));
  ok("verigate hook install pre-push; cp verigate.yml src");
  EXPECT_THAT(sh("verigate hook install pre-push -C src"), exits(2, "another matrix"));
  EXPECT_THAT(sh("verigate hook install post-merge"), exits(2, "Choose pre-commit or pre-push"));
}

TEST_P(HookFiles, GoWhereGitLooksAndFindTheMatrixAndTheProgram) {
  commit(R"(mkdir "it's"; git mv verigate.yml a.txt "it's"; git worktree add -q ../linked)");
  ok("git -C ../linked merge -q main");
  for (const std::string setting :
       {"true", "git config core.hooksPath '~/hooks'", "git config core.hooksPath .githooks"}) {
    ok(setting +
       "; cd ../linked/it*; verigate hook install pre-commit; test -x \"$(git rev-parse --git-path "
       "hooks)/pre-commit\"");
    const std::string path = setting.ends_with("githooks") ? "" : "PATH=/usr/bin:/bin ";
    EXPECT_THAT(sh("cd ../linked; echo bad > it*/a.txt; " + path + "git commit -am x"),
                exits(1, "FAILED"))
        << setting;
    ok("cd ../linked/it*; verigate hook uninstall pre-commit; git commit -am x; git reset -q "
       "--hard HEAD~");
  }
  ok("cd ../linked/it*; verigate hook install pre-commit");
  EXPECT_THAT(sh("cd ../linked; PATH=/usr/bin:/bin git commit --allow-empty -m x"),
              exits(1, "not on PATH"));
}

TEST_P(HookFiles, AreLeftToAProgramThatManagesThem) {
  for (const auto& [sign, name] : {std::pair("mkdir .husky", "husky"),
                                   {"touch .lefthook.toml", "lefthook"},
                                   {"touch .pre-commit-config.yaml", "pre-commit"}}) {
    EXPECT_THAT(
        sh(std::string(sign) + "; verigate hook install pre-push; git clean -qfd"),
        AllOf(exits(0, name + std::string(" manages")), exits(0, "verigate hook run pre-push")));
    EXPECT_EQ(ok("ls .git/hooks"), "");
  }
  EXPECT_EQ(ok("mkdir .husky; verigate hook install pre-push --force >&2; ls .git/hooks"),
            "pre-push");
  EXPECT_THAT(sh("echo bad > a.txt; git commit -qam x; verigate hook run pre-push < /dev/null"),
              exits(1, "HEAD is checked"));
}

TEST_P(HookFiles, DependenciesAreSetUpOrWarnedOf) {
  commit("echo node_modules >> .gitignore; mkdir node_modules; touch node_modules/x");
  EXPECT_THAT(sh("verigate hook install pre-commit"), exits(0, "lacks the ignored node_modules/"));
  write("verigate.yml",
        "setup: {s: {run: mkdir -p build; touch build/made, outputs: build}}\nchecks: {c: ls "
        "build/made}");
  EXPECT_THAT(sh("git commit -am x"), exits(0, "PASSED"));
}

}  // namespace
}  // namespace verigate::testing
