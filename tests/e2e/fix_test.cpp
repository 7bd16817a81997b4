#include "tests/support/backends.hpp"

namespace verigate::testing {
namespace {

constexpr const char* kUpperCase =
    "checks: {c: {run: grep -q ONE a.txt, fix: sed -i s/one/ONE/ a.txt}}";

class Fix : public EveryBackend {
 protected:
  /// Every file and folder, with its kind, its permissions, its owner and its content; and the
  /// index.
  [[nodiscard]] std::string state() const {
    return ok(R"(list() { find . -path ./.git -prune -o -path ./.verigate -prune -o "$@" | sort; }
                 list -printf '%p %y %m %u %l\n'; list -type f -exec cksum {} +; git ls-files --stage)");
  }

  void expect_nothing_applied(int status, const std::string& text,
                              const std::string& flags = "") const {
    const std::string before = state();
    EXPECT_THAT(sh("verigate fix " + flags), exits(status, text));
    EXPECT_EQ(state(), before);
  }

  /// Runs `script` while the fixer of a.txt waits.
  [[nodiscard]] Ran fix_during(const std::string& script) const {
    ok("rm -rf ../door; mkdir ../door");
    const std::string door = bench.path() / "door";
    matrix("checks:\n  c:\n    run: grep -q ONE a.txt\n    writable: " + door +
           "\n    fix: sed -i s/one/ONE/ a.txt src/b.txt; echo 2 >> src/b.txt; cd " + door +
           "; touch in; until test -e out; do sleep 0.01; done");
    Process fixing("verigate fix", launch);
    EXPECT_TRUE(eventually([&] { return fs::exists(door + "/in"); }));
    ok(script + "; touch ../door/out");
    return fixing.wait();
  }
};
FOR_BOTH_USERS(Fix);

TEST_P(Fix, TakesEveryKindOfChangeAndUndoesIt) {
  write(
      "mend",
      R"sh(sed -i s/one/ONE/ a.txt; rm src/b.txt; printf '\0\377' >> bin; chmod +x plain; chmod -x tool
    mkdir -p new/deep empty; printf '#!/bin/sh\n' > new/deep/run; chmod +x new/deep/run; touch empty/f $'odd\nname'
    rm file; mkdir file; echo in > file/in; rm -r folder; echo now > folder; ln -sfn plain link)sh");
  commit(
      R"(printf '\0\1' > bin; touch plain tool file; chmod +x tool; mkdir folder; touch folder/f; ln -s a.txt link)");
  matrix(
      "checks: {c: {run: grep ONE a.txt && new/deep/run && test -x plain -a -f file/in -a ! -e "
      "src, fix: bash mend}}");
  ok("mkdir empty; chmod 600 a.txt plain; echo staged >> a.txt; git add a.txt; echo unstaged >> "
     "a.txt");
  const std::string before = state();
  for (const std::string& gate : gates()) {
    EXPECT_THAT(sh(gate + "gate fix"), exits(0, "FIXED  13 files")) << gate;
    EXPECT_EQ(
        ok("cat a.txt; git show :a.txt; stat -c %a a.txt plain; readlink link; od -An -tx1 bin"),
        "ONE\nstaged\nunstaged\none\nstaged\n600\n700\nplain\n 00 01 00 ff");
    ok("verigate run --allow-dirty; test ! -x tool");
    EXPECT_THAT(sh("verigate fix --undo"), exits(0, "UNDONE  13 files"));
    EXPECT_EQ(state(), before);
  }
  EXPECT_THAT(sh("verigate fix --undo"), exits(2, "no fix to undo"));
}

TEST_P(Fix, IsWhatTheVerdictAdvisesAndWritesNoResults) {
  matrix(kUpperCase);
  EXPECT_THAT(sh("verigate run --quiet"), exits(1, "To fix c, run: verigate fix\n"));
  const std::string receipt = ok("cat .verigate/receipt.json");
  EXPECT_THAT(sh("cd src; verigate fix --quiet"),
              AllOf(exits(0, "modified  a.txt"), Not(exits(0, "==>"))));
  EXPECT_EQ(ok("cat .verigate/receipt.json"), receipt);
  expect_nothing_applied(0, "nothing to fix");
  ok("echo mine >> a.txt");
  expect_nothing_applied(3, "a.txt changed since the fix", "--undo");
  EXPECT_THAT(sh("sed -i /mine/d a.txt; verigate fix --undo; git status --short"),
              exits(0, "UNDONE"));
  matrix("rules: {mend: forbidden}\nchecks: {c: {run: 'true', fix: mend}}");
  EXPECT_THAT(sh("verigate validate"), exits(2, "the 'fix' command of check 'c'"));
  matrix("checks: {c: 'true'}");
  expect_nothing_applied(2, "no check has a fixer");
}

TEST_P(Fix, KeepsThePatchWhenAChecksStillFails) {
  matrix("checks: {c: {run: 'false', fix: sed -i s/one/ONE/ a.txt, allow-failure: true}}");
  expect_nothing_applied(1, "c still did not pass");
  EXPECT_EQ(ok("eval \"$(verigate fix 2>&1 | sed -n 's/.*try it anyway: //p')\"; cat a.txt"),
            "ONE");
  EXPECT_EQ(ok("git status --short"), " M a.txt");
}

TEST_P(Fix, NeverWritesOverWhatChangedMeanwhile) {
  for (const std::string change : {"echo mine > src/b.txt", "rm src/b.txt", "chmod +x src/b.txt"}) {
    EXPECT_THAT(fix_during(change),
                AllOf(exits(3, "src/b.txt changed meanwhile"), exits(3, "patch is kept")));
    EXPECT_EQ(ok("cat a.txt; git checkout -q .; git apply --check .verigate/fix-*.patch"), "one");
  }
  EXPECT_THAT(fix_during("echo mine > other"), exits(0, "FIXED  2 files"));
  EXPECT_EQ(ok("cat other; ls .verigate"), "mine");
}

class Fixers : public Fix {};
FOR_ORDINARY_USER(Fixers);

TEST_P(Fixers, EachBuildsOnTheLastAndSeesWhatItsCheckSees) {
  matrix(R"(workspace: read-only
writable: build
checks:
  make: {run: 'mkdir -p build; echo made > build/x', inputs: []}
  first: {run: grep -q ONE a.txt, fix: 'sed -i s/o/O/g $(find . -name "*.txt"); sed -i s/ne/NE/ a.txt', inputs: a.txt}
  second: {run: grep -q made a.txt, fix: 'grep -q ONE a.txt && cat build/x >> a.txt', inputs: a.txt, needs: make}
  other: 'false')");
  EXPECT_THAT(sh("verigate fix"), exits(0, "FIXED  1 file; first, second passed"));
  EXPECT_EQ(ok("cat a.txt src/b.txt; test ! -e build"), "ONE\nmade\ntwo");
}

TEST_P(Fixers, OneThatBreaksOffIsNotTrusted) {
  const auto with = [&](const std::string& fixer) {
    matrix("checks: {c: {run: 'true', timeout: 1s, deny-write: locked, fix: '" + fixer + "'}}");
  };
  with(": > a.txt; false");
  expect_nothing_applied(1, "the fixer of 'c' failed");
  for (const std::string end : {"kill -9 $$", "sleep 60", "touch locked"}) {
    with(": > a.txt; " + end);
    expect_nothing_applied(1, "was stopped");
  }
  launch.env["MY_TOKEN"] = "fake-secret-value";
  with("echo fake-secret-$(echo value) > a.txt");
  expect_nothing_applied(1, "wrote a secret");
  with("! grep -q one a.txt || { echo ONE > a.txt; false; }");
  EXPECT_THAT(sh("verigate fix"), exits(0, "FIXED"));
}

TEST_P(Fixers, WorkOnConvertedFilesInSubmodulesAndWithoutGit) {
  commit(R"(git init -q ../lib; (cd ../lib; echo one > a.txt; git add .; git commit -qm x)
            git submodule -q add ../lib lib; echo '*.txt eol=crlf' > .gitattributes)");
  matrix(
      "checks: {c: {run: '! grep -r one a.txt lib/a.txt', fix: sed -i s/one/ONE/ a.txt "
      "lib/a.txt}}");
  const std::string before = state();
  EXPECT_EQ(ok("verigate fix >&2; cat a.txt lib/a.txt"), "ONE\nONE");
  ok("verigate fix --undo");
  EXPECT_EQ(state(), before);
  EXPECT_EQ(ok("rm -rf .git lib/.git .gitmodules .gitattributes; verigate fix >&2; cat lib/a.txt"),
            "ONE");
}

TEST_P(Fixers, NoFilterGetsIntoTheWorktree) {
  const std::string check = "checks: {c: {run: grep -q ONE a.txt, fix: sed -i s/one/ONE/ a.txt}}";
  for (const std::string scope : {"--local", "--global"}) {
    commit("git config " + scope + " filter.f.clean 'sed /mine/d'; git config " + scope +
           " filter.f.smudge 'tr x y'; echo 'a.txt filter=f' > .gitattributes; printf 'one "
           "x\\nmine\\n' > a.txt");
    matrix("clean: true\n" + check);
    expect_nothing_applied(1, "a git filter makes 'a.txt' differ");
    matrix("clean: true\nchecks: {c: {run: 'true', fix: mv a.txt b.txt}}");
    expect_nothing_applied(1, "a git filter makes 'a.txt' differ");
    matrix(check);
    EXPECT_EQ(ok("verigate fix >&2; cat a.txt"), "ONE x\nmine");
  }
}

TEST_P(Fixers, NoCommandIsOfferedThatWouldLoseWhatAFilterHides) {
  commit(R"(git config filter.f.clean 'sed /mine/d'; echo 'a.txt filter=f' > .gitattributes
            printf 'one\nmine\n' > a.txt)");
  for (const std::string check : {"true", "false"}) {
    matrix("clean: true\nchecks: {c: {run: '" + check + "', fix: sed -i s/one/ONE/ a.txt}}");
    const Ran ran = sh("verigate fix");
    EXPECT_THAT(ran, exits(1, "Copy from it by hand"));
    EXPECT_THAT(ran.out + ran.err, Not(HasSubstr("git apply")));
    EXPECT_EQ(ok("grep -cx +ONE .verigate/fix-*.patch"), "1");
  }
}

TEST_P(Fixers, SeeTheLineEndingsThatTheMatrixsRunsSee) {
  commit(R"(echo '* text=auto' > .gitattributes; printf 'one\r\n' > a.txt; sleep 0.02)");
  matrix("clean: true\n" + std::string(kUpperCase));
  EXPECT_EQ(ok("verigate fix >&2; verigate run >&2; cat a.txt; verigate fix --undo >&2"), "ONE\r");
  EXPECT_EQ(
      ok(R"(printf 'one\ntwo\r\n' > a.txt; verigate fix >&2; cat a.txt; printf 'one\r\n' > a.txt)"),
      "ONE\ntwo");
  matrix(R"(setup: {s: {run: mkdir -p build, inputs: src, outputs: build}}
checks: {c: {run: grep -qx one a.txt, fix: sed -i 's/\r//' a.txt}})");
  EXPECT_THAT(sh("verigate setup; verigate run"), exits(1, "verigate fix"));
  EXPECT_EQ(ok("verigate fix --setup >&2; verigate run --allow-dirty >&2; cat a.txt"), "one");
}

TEST_P(Fixers, AnIgnoredFileInTheWayStays) {
  matrix("checks: {c: {run: test -e new, fix: echo theirs > new}}");
  ok("echo mine > new; echo new > .git/info/exclude");
  expect_nothing_applied(3, "new changed meanwhile");
}

class Formatters : public Fix {};
FOR_THIS_USER(Formatters);

TEST_P(Formatters, ClangFormat) {
  REQUIRE_PROGRAM("clang-format-19");
  write("m.c", "int  main( ){return 0;}\n");
  matrix("checks: {format: {run: clang-format-19 -n -Werror m.c, fix: clang-format-19 -i m.c}}");
  EXPECT_THAT(sh("verigate run"), exits(1, "verigate fix"));
  EXPECT_EQ(ok("verigate fix >&2; verigate run --allow-dirty >&2; cat m.c"),
            "int main() { return 0; }");
}

TEST_P(Formatters, PrettierFromNodeModules) {
  if (!fs::exists(BUILD_FOLDER "/examples/prettier")) GTEST_SKIP() << "needs ci/fetch-examples.sh";
  launch.env["PATH"] += ":" + sandbox::value_of(sandbox::current_environment(), "PATH");
  commit("cp -a " BUILD_FOLDER
         "/examples/prettier/node_modules .; echo node_modules >> .gitignore");
  write("m.js", "let  a = {b:1}\n");
  matrix(
      "checks: {format: {run: node_modules/.bin/prettier -c ., fix: node_modules/.bin/prettier -w "
      ".}}");
  EXPECT_THAT(sh("verigate run"), exits(1, "verigate fix"));
  EXPECT_EQ(ok("verigate fix >&2; verigate run --allow-dirty >&2; cat m.js"), "let a = { b: 1 };");
}

}  // namespace
}  // namespace verigate::testing
