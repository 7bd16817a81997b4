#include <csignal>

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

const std::vector<std::string> kSandboxes = {"--sandbox namespaces", "--sandbox landlock"};
constexpr const char* kCheckouts = "~/.local/state/verigate/checkouts";

class CleanBench : public Workbench {
 protected:
  /// Commits a matrix whose check says that it has started, waits for go(), and runs `command`.
  void waiting_matrix(const std::string& command) const {
    ok("mkdir ../sync");
    const std::string sync = bench.path() / "sync";
    matrix("writable: " + sync + "\nchecks:\n  c: mktemp -p " + sync + "; until [ -e " + sync +
           "/go ]; do sleep 0.02; done; " + command);
  }
  [[nodiscard]] bool have_started(int count) const {
    return eventually(
        [&] { return std::distance(fs::directory_iterator(bench.path() / "sync"), {}) == count; });
  }
  void go() const { ok("touch ../sync/go"); }

  [[nodiscard]] std::string git_state() const {
    return ok(
        "find .git -type f -print0 | sort -z | xargs -0 sha1sum; git worktree list; "
        "git --no-optional-locks status --porcelain");
  }
};

class Clean : public CleanBench {};
FOR_BOTH_USERS(Clean);

TEST_P(Clean, ACommitThatNeedsAnIgnoredFileIsCaught) {
  matrix("checks: {c: cat build/made}");
  write("build/made", "desk\n");
  EXPECT_THAT(sh("verigate run"), exits(0));
  EXPECT_THAT(sh("verigate verify --clean --json"), exits(1, "not-clean"));
  for (const std::string& sandbox : kSandboxes)
    EXPECT_THAT(sh("verigate run --clean " + sandbox),
                exits(1, "'build/made' is in your worktree"));
  EXPECT_THAT(sh("git add -f build/made; verigate run --clean"), exits(0));
  EXPECT_EQ(record().clean, true);
  EXPECT_THAT(sh("verigate verify --clean"), exits(0, "exactly these files"));
}

TEST_P(Clean, TheHintNamesTheMissingFileAndNotWhatWasToBeBuilt) {
  write("Makefile", "build/app:\n\tcat build/source\n");
  matrix("checks: {c: make}");
  EXPECT_THAT(sh("mkdir build make; touch build/app build/source; verigate run --clean"),
              exits(1, "'build/source' is in your worktree"));
}

TEST_P(Clean, TheRealTreeIsOutOfReach) {
  write("build/secret", "desk\n");
  const std::string real = repo.native();
  const std::string read = "cat " + real + "/build/secret";
  const std::string plant = "mkdir -p " + real + "/build; touch " + real + "/build/new " + real +
                            "/.git/new; git tag new; true";
  EXPECT_EQ(inside(read), "desk");
  EXPECT_EQ(inside("pwd", "--clean"), real);
  const std::string before = git_state();
  for (const std::string& sandbox : kSandboxes) {
    EXPECT_THAT(gate(read, "--clean " + sandbox), AllOf(exits(1), Not(exits(1, "desk"))));
    EXPECT_THAT(gate("set +e; " + plant, "--clean " + sandbox),
                exits(sandbox == kSandboxes[0] ? 0 : 3));
  }
  EXPECT_EQ(ok("ls build"), "secret");
  EXPECT_EQ(git_state(), before);
}

TEST_P(Clean, DependenciesAreSeenAndWritesToThemEndWithTheRun) {
  matrix("clean: true\ndependencies: [build, '!build/private', '*.so']\nchecks: {c: x}");
  commit("printf '*.so\\nother\\n' >> .gitignore");
  ok("mkdir build; echo desk > build/f; touch build/private src/x.so other; ln -s f build/link");
  for (const std::string& sandbox : kSandboxes) {
    for (int run = 0; run < 2; ++run)
      EXPECT_EQ(
          inside("cat build/link; ls build/* src/*.so; test ! -e other; echo check > build/f; "
                 "touch build/new",
                 sandbox),
          "desk\nbuild/f\nbuild/link\nsrc/x.so");
  }
  EXPECT_EQ(ok("cat build/f; ls build | xargs"), "desk\nf link private");
  EXPECT_THAT(record().ignored.value_or(std::vector<std::string>()),
              ElementsAre("build/", "src/x.so"));
  ok("echo newer > build/f");
  EXPECT_EQ(inside("cat build/f"), "newer");
}

TEST_P(Clean, AnEditableInstallImportsTheCheckoutsCode) {
  matrix("dependencies: .venv\nchecks: {c: .venv/bin/tool}");
  commit("echo .venv >> .gitignore; echo 'print(\"committed\")' > src/mine.py");
  ok(R"(/usr/bin/python3 -m venv --without-pip .venv; echo 'print("desk")' > src/mine.py
        echo $PWD/src > $(echo .venv/lib/*/site-packages)/mine.pth
        printf '#!%s/.venv/bin/python\nimport mine\n' $PWD > .venv/bin/tool; chmod +x .venv/bin/tool)");
  EXPECT_EQ(ok(".venv/bin/tool"), "desk");
  for (const std::string& sandbox : kSandboxes) {
    EXPECT_THAT(sh("verigate run --staged " + sandbox), exits(0, "\ncommitted\n"));
    EXPECT_THAT(sh(". .venv/bin/activate; verigate run --staged --check c tool " + sandbox),
                exits(0, "\ncommitted\n"));
  }
}

TEST_P(Clean, WhatTheUserDoesMeanwhileChangesNothingAndIsNotLost) {
  waiting_matrix("cat a.txt new; git log -1 --format=%s HEAD^");
  for (const std::string& sandbox : kSandboxes) {
    ok("rm -f ../sync/*; git checkout -q main; echo start > a.txt; echo untracked > new");
    Process run("exec verigate run --clean " + sandbox, launch);
    ASSERT_TRUE(have_started(1));
    ok("git stash -qu; git checkout -qB other; echo later > a.txt; git commit -qam meanwhile; "
       "git gc -q; echo latest > src/b.txt");
    const std::string before = git_state();
    go();
    EXPECT_THAT(run.wait(), exits(0, "\nstart\nuntracked\nmore\n"));
    EXPECT_EQ(git_state(), before);
    EXPECT_EQ(ok("cat a.txt src/b.txt"), "later\nlatest");
    EXPECT_THAT(sh("verigate verify"), exits(1));
    EXPECT_THAT(sh("git checkout -qf main; git stash pop -q; verigate verify"), exits(0));
  }
}

TEST_P(Clean, AKeptCheckoutKeepsNothingOfTheLastRun) {
  commit("mkdir -p src/deep; echo three > src/deep/c.txt");
  const std::string look =
      "find . -name .git -prune -o -printf '%m %p\\n' | sort; cat a.txt "
      "src/b.txt src/deep/*; git status --porcelain; git tag";
  const std::string fresh = inside(look, "--clean");
  ok("mkdir ../elsewhere; echo mine > ../elsewhere/c.txt");
  for (const std::string& mischief : std::vector<std::string>{
           "touch -r a.txt $TMPDIR/t; echo ONE > a.txt; touch -r $TMPDIR/t a.txt",
           "mkdir -p build/x empty; touch build/x/y; chmod 0 build/x; chmod 600 a.txt; chmod 500 "
           "src",
           "rm -r src/deep; ln -s " + (bench.path() / "elsewhere").native() + " src/deep",
           "git tag left; git config core.fsmonitor 'touch $BENCH/ran'; mkfifo pipe"}) {
    EXPECT_THAT(gate(mischief, "--clean --yes --sandbox landlock"), Not(exits(2))) << mischief;
    EXPECT_EQ(inside(look, "--clean"), fresh) << mischief;
  }
  EXPECT_EQ(ok("cat ../elsewhere/*; test ! -e ../ran"), "mine");
}

class CleanRuns : public CleanBench {};
FOR_ORDINARY_USER(CleanRuns);

TEST_P(CleanRuns, ADamagedKeptCheckoutIsMadeAfresh) {
  for (const char* damage : {"true", "echo ONE > files/repo/a.txt", "truncate -s 100 inventory-1",
                             "rm -r files", "rm -rf files/repo/.git kept"}) {
    EXPECT_EQ(inside("cat a.txt", "--clean"), "one");
    ok("cd " + std::string(kCheckouts) + "/*; " + damage);
  }
  EXPECT_EQ(inside("cat a.txt", "--clean"), "one");
}

TEST_P(CleanRuns, OnlyWhatChangedIsWrittenAgainEvenAfterARefusal) {
  const std::string identify = "stat -c '%i %w' a.txt";
  const std::string first = inside(identify, "--clean");
  commit("echo other > src/b.txt");
  EXPECT_THAT(sh("verigate run --commit HEAD"), exits(2, "verigate.yml"));
  EXPECT_EQ(inside(identify + "; cat src/b.txt", "--clean"), first + "\nother");
}

TEST_P(CleanRuns, TwoGoSideBySide) {
  waiting_matrix("cat a.txt");
  commit("echo newer > a.txt");
  Process older("exec verigate run --commit HEAD^ --out ../older", launch);
  Process newer("exec verigate run --clean --out ../newer", launch);
  ASSERT_TRUE(have_started(2));
  EXPECT_THAT(sh("verigate run --clean --out ../newer"), exits(2, "another"));
  go();
  EXPECT_THAT(older.wait(), exits(0, "\none\n"));
  EXPECT_THAT(newer.wait(), exits(0, "\nnewer\n"));
  EXPECT_THAT(sh("verigate verify --commit HEAD^ ../older/receipt.json; verigate verify "
                 "../newer/receipt.json"),
              exits(0));
  EXPECT_EQ(ok("ls " + std::string(kCheckouts) + " | wc -l"), "1");
}

TEST_P(CleanRuns, AfterSigkillTheNextRunClearsUp) {
  waiting_matrix("cat a.txt");
  ok("echo staged > a.txt; git add a.txt; echo desk > a.txt");
  const std::string before = git_state();
  Process first("exec verigate run --clean", launch);
  Process second("exec verigate run --staged --out ../out", launch);
  ASSERT_TRUE(have_started(2));
  for (Process* run : {&first, &second}) {
    run->signal(SIGKILL);
    run->wait();
  }
  EXPECT_EQ(git_state(), before);
  EXPECT_THAT(sh("verigate verify"), exits(1));
  go();
  EXPECT_THAT(sh("verigate run --clean"), exits(0, "\ndesk\n"));
  EXPECT_EQ(ok("ls " + std::string(kCheckouts) + " | wc -l"), "1");
  EXPECT_EQ(git_state(), before);
}

TEST_P(CleanRuns, StagedInARealHookChecksWhatIsCommitted) {
  matrix(
      "checks: {c: cat a.txt src/b.txt | xargs; test -z \"$(git status --porcelain)\"; grep -qv "
      "bad a.txt}");
  for (const std::string& sandbox : kSandboxes) {
    write(".git/hooks/pre-commit", "#!/bin/sh\nexec verigate run --staged " + sandbox);
    ok("chmod +x .git/hooks/pre-commit");
    const auto committed = [&](const std::string& script) {
      return ok(script +
                " -qm x; verigate verify --clean --commit HEAD >&2; cat .verigate/logs/c.log");
    };
    EXPECT_EQ(committed("echo 1 > a.txt; echo 1 > src/b.txt; git commit -a"), "1 1");
    EXPECT_EQ(committed("echo 2 > a.txt; git add a.txt; echo bad > a.txt; git commit"), "2 1");
    EXPECT_EQ(committed("git add a.txt; cd src; echo 3 > b.txt; cd ..; git -C src commit b.txt"),
              "2 3");
    EXPECT_THAT(sh("echo good > a.txt; git commit -qm x"), exits(1, "\nbad 3\n"));
    EXPECT_EQ(ok("git status --porcelain"), "MM a.txt");
  }
}

TEST_P(CleanRuns, AnOlderCommitIsRebuiltOverANewerBuild) {
  write("Makefile", "build/out: a.txt\n\tmkdir -p build; cp a.txt $@\n");
  write("rules.ninja",
        "builddir = build\nrule cp\n  command = cp $in $out\nbuild build/nin: cp a.txt\n");
  matrix(
      "dependencies: build\nchecks: {c: make -s; ninja -f rules.ninja; cat build/out build/nin}");
  commit("echo newer > a.txt");
  ok("make; ninja -f rules.ninja; touch -d tomorrow build/out");
  for (const std::string& sandbox : kSandboxes) {
    EXPECT_THAT(sh("verigate run --commit HEAD " + sandbox), exits(0, "\nnewer\nnewer\n"));
    // The second time, the kept checkout has the file already.
    for (int run = 0; run < 2; ++run)
      EXPECT_THAT(sh("verigate run --commit HEAD^ " + sandbox), exits(0, "\none\none\n"));
  }
  EXPECT_EQ(ok("cat build/out build/nin"), "newer\nnewer");
}

TEST_P(CleanRuns, ACMakeCacheLeadsToTheCheckout) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(p NONE)
add_custom_command(OUTPUT out DEPENDS a.txt COMMAND cp ${CMAKE_SOURCE_DIR}/a.txt out)
add_custom_target(copy ALL DEPENDS out))");
  matrix("dependencies: build\nchecks: {c: cmake --build build; cat build/out}");
  for (const std::string generator : {"Ninja", "'Unix Makefiles'"}) {
    ok("rm -rf build; echo desk > a.txt; cmake -B build -G " + generator + "; cmake --build build");
    for (const std::string& sandbox : kSandboxes)
      EXPECT_THAT(sh("verigate run --commit HEAD " + sandbox), exits(0, "\none\n")) << generator;
    EXPECT_EQ(ok("cat build/out"), "desk");
  }
}

TEST_P(CleanRuns, ACommitBringsItsOwnMatrix) {
  matrix("checks: {old: 'true'}");
  matrix("checks: {new: cat a.txt}");
  write("verigate.yml", "broken: [");
  EXPECT_THAT(sh("verigate run --commit HEAD^"), exits(0, "passed   old"));
  EXPECT_THAT(sh("verigate verify --commit HEAD^"), exits(0));
  EXPECT_THAT(sh("verigate run --commit HEAD~2 --matrix-from HEAD"), exits(0, "passed   new"));
  EXPECT_THAT(sh("cd src; verigate run --staged"), exits(0, "\none\n"));
}

TEST_P(CleanRuns, ACleanMatrixDemandsACleanRun) {
  matrix("checks: {c: 'true'}");
  ok("verigate run");
  const receipts::RunRecord plain = record();
  ok("verigate run --clean");
  EXPECT_EQ(record().matrix.digest, plain.matrix.digest);
  EXPECT_EQ(record().fingerprint, plain.fingerprint);
  EXPECT_NE(plain.clean, true);
  write("verigate.yml", "clean: true\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate run && verigate verify"), exits(0, "a clean checkout of the worktree"));
  EXPECT_THAT(sh("verigate show"), exits(0, "a clean checkout"));
}

TEST_P(CleanRuns, RefusalsGiveCauseAndRemedyAndLeaveNoPass) {
  matrix("checks: {c: 'true'}");
  commit("git checkout -qb side; echo side > a.txt");
  commit("git checkout -q main; echo main > a.txt");
  const auto expect_refusal = [&](const std::string& script, const std::string& cause,
                                  const std::string& remedy) {
    ok("verigate run --commit HEAD");
    EXPECT_THAT(sh(script), AllOf(exits(2, cause), exits(2, remedy)));
    EXPECT_FALSE(fs::exists(repo / ".verigate/receipt.json")) << script;
  };
  expect_refusal("verigate run --commit nothing", "'nothing'", "etch");
  expect_refusal("verigate run --merge side", "has conflicts in a.txt", "resolve them");
  expect_refusal("git merge side || verigate run --staged", "conflicts in a.txt", "git add");
}

TEST_P(CleanRuns, AFullDiskIsNamed) {
  commit("head -c 2M /dev/urandom > big");
  ok("verigate run --check c true; mkdir ../small");
  EXPECT_THAT(sh(R"(XDG_STATE_HOME=$BENCH/small unshare -Urm sh -c \
                    'mount -t tmpfs -o size=1m small ../small; verigate run --clean --check c true')"),
              AllOf(exits(5, "the disk is full"), exits(5, "XDG_STATE_HOME")));
  EXPECT_THAT(sh("verigate verify --check c true"), exits(1));
}

TEST_P(CleanRuns, AChangeIsCaughtAndOfferedAsAPatchAndOutputsComeBack) {
  matrix("clean: true\noutputs: build/report\nchecks: {c: x}");
  EXPECT_THAT(gate("echo fixed > a.txt"), exits(3, "+fixed"));
  EXPECT_EQ(ok("cat a.txt; git apply .verigate/changes.patch; cat a.txt"), "one\nfixed");
  EXPECT_THAT(gate("mkdir build; touch build/report build/junk"), exits(0));
  EXPECT_EQ(ok("ls build"), "report");
}

TEST_P(CleanRuns, OutputsFromOtherFilesDoNotSeemUpToDateInTheWorktree) {
  write("Makefile", "build/copy: a.txt\n\tmkdir -p build; cp a.txt $@\n");
  waiting_matrix("make -s\noutputs: build");
  commit("echo two > a.txt");
  go();
  EXPECT_EQ(ok("verigate run --commit HEAD^ >&2; cat build/copy; make -s; cat build/copy"),
            "one\ntwo");
  // The edit is older than the build, which has not seen it.
  ok("rm -r ../sync/* build");
  EXPECT_EQ(ok(R"sh(verigate run --clean >&2 & until [ -n "$(ls ../sync)" ]; do sleep 0.02; done
                  echo three > a.txt; sleep 0.02; touch ../sync/go; wait $!; cat build/copy; make -s; cat build/copy)sh"),
            "two\nthree");
}

TEST_P(CleanRuns, OutputsSpareWhatTheUserDidMeanwhileAndNameTheRealTree) {
  waiting_matrix(
      "pwd > build/CMakeCache.txt; mkdir build/linked\noutputs: build\ndependencies: [build, "
      "'!linked']");
  write("build/notes", "old\n");
  ok("ln -s ../src build/linked");
  EXPECT_THAT(
      sh(R"sh(verigate run --clean --sandbox landlock & until [ -n "$(ls ../sync)" ]; do sleep 0.02; done
                    echo new > build/notes; touch ../sync/go; wait $!)sh"),
      exits(0, "not copied back"));
  EXPECT_EQ(ok("cat build/notes; readlink build/linked"), "new\n../src");
  EXPECT_EQ(ok("cat build/CMakeCache.txt"), ok("pwd -P"));
}

TEST_P(CleanRuns, OutputsReplaceEveryHardLink) {
  matrix("outputs: build\nchecks: {c: mkdir build; cp a.txt build/1; ln build/1 build/2}");
  ok("verigate run; echo two > a.txt; verigate run --clean");
  EXPECT_EQ(ok("cat build/1 build/2"), "two\ntwo");
}

TEST_P(CleanRuns, ARuleThatDependsOnAFolderIsRedone) {
  write("Makefile", "build/list: src\n\tmkdir -p build; ls src > $@\n");
  matrix("dependencies: build\nchecks: {c: make -s; grep new build/list}");
  EXPECT_THAT(sh("verigate run --commit HEAD"), exits(1));
  // As if the checkout had been kept for long.
  ok(std::string("touch -d 2001-01-01 ") + kCheckouts + "/*/files/*/src; touch src/new; make");
  EXPECT_THAT(sh("verigate run --commit HEAD"), exits(1));
}

TEST_P(CleanRuns, AnotherRunsKeyIsNoDependency) {
  matrix("dependencies: build\nchecks: {c: test -e build/home/.local/state/verigate}");
  ok("mkdir -p build/home; HOME=$PWD/build/home verigate run --check c true; test -e "
     "build/home/.local/state/verigate");
  EXPECT_THAT(sh("HOME=$PWD/build/home XDG_STATE_HOME=$BENCH/state verigate run --clean"),
              exits(1));
  // It is copied like the rest where it is not the usual state folder.
  EXPECT_THAT(sh("verigate run --clean"), exits(0));
}

TEST_P(CleanRuns, ALargeCheckoutBlamesTheCheckThatWrote) {
  commit("mkdir many; cd many; seq 2100 | xargs touch; cd ..");
  write("map.py",
        "import mmap\nwith open('a.txt', 'r+b') as f: mmap.mmap(f.fileno(), 0)[0] = 79\n");
  for (const std::string change :
       {"python3 map.py", "mkdir build; ln a.txt build/a; echo >> build/a", "rm many/7"}) {
    EXPECT_THAT(
        sh("verigate run --clean --check a true --check b " + quote(change) + " --check c true"),
        exits(3));
    EXPECT_EQ(record().checks.at(1).change_count, 1) << change;
  }
}

TEST_P(CleanRuns, APassIsReusedUntilADependencyChanges) {
  matrix("clean: true\ndependencies: build\nchecks: {c: cat build/f}");
  write("build/f", "1\n");
  // A file that was written a moment ago may yet change and keep its stamp.
  EXPECT_TRUE(eventually([&] { return exits(0, "reusing").Matches(sh("verigate run --reuse")); }));
  EXPECT_THAT(sh("verigate verify"), exits(0));
  EXPECT_THAT(sh("echo 2 > build/f; verigate run --reuse"), exits(0, "\n2\n"));
}

TEST_P(CleanRuns, ExecAsACheckOfACleanMatrixIsInTheCheckout) {
  matrix("clean: true\nchecks: {c: {run: x, cwd: src}}");
  ok("mkdir src/build; echo desk > src/b.txt");
  EXPECT_EQ(ok("verigate exec --as c -- sh -c 'ls; cat b.txt; rm b.txt'"), "b.txt\ndesk");
  EXPECT_EQ(ok("verigate exec --commit HEAD --as c -- cat b.txt"), "two");
  EXPECT_EQ(ok("verigate exec -- ls src"), "b.txt\nbuild");
}

TEST_P(CleanRuns, ASlowCheckoutShowsProgressOnATerminal) {
  // Git is made slow, since the gate waits a second before it shows anything.
  write("../bin/git",
        "#!/bin/sh\ncase $* in *checkout-index*) sleep 1.3 ;; esac\nexec /usr/bin/git \"$@\"\n");
  ok("chmod +x ../bin/git");
  EXPECT_THAT(sh("TERM=xterm script -qec 'verigate run --clean --check c true' /dev/null"),
              exits(0, "checking out: "));
}

}  // namespace
}  // namespace verigate::testing
