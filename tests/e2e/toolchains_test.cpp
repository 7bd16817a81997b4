#include "sandbox/backend.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Toolchains : public ExampleBench {
 protected:
  /// The example passes under both backends and by init's matrix, and fails once `breakage` has
  /// run.
  void exercise(const std::string& breakage) const {
    // At ABI 1 no file can be moved to another folder, which rustc must do.
    const std::string oldest = fs::exists(launch.cwd / "Cargo.toml") ? "2" : "1";
    for (const std::string& abi : sandbox::landlock_abi() > 0
                                      ? std::vector<std::string>{oldest, "99"}
                                      : std::vector<std::string>{}) {
      EXPECT_THAT(sh("rm -rf build target; VERIGATE_LANDLOCK_ABI=" + abi +
                     " verigate run --sandbox landlock"),
                  exits(0));
    }
    ok("rm -rf build target");
    EXPECT_THAT(sh("verigate run && verigate verify"), exits(0));
    commit("rm verigate.yml; verigate init");
    EXPECT_THAT(sh("verigate run"), exits(0));
    commit(breakage);
    EXPECT_THAT(sh("verigate run"), exits(1));
    EXPECT_EQ(record().checks.back().denial, std::nullopt);
  }
};
FOR_THIS_USER(Toolchains);

TEST_P(Toolchains, Make) {
  ENTER_EXAMPLE("make");
  exercise(R"(sed -i 's/"IV"/"IIII"/' roman.c)");
}

TEST_P(Toolchains, CMakeWithAddressSanitizer) {
  ENTER_EXAMPLE("cmake");
  exercise("sed -i 's/ % values_.size()//' ring.hpp");
}

TEST_P(Toolchains, Python) {
  ENTER_EXAMPLE("python");
  exercise("sed -i 's/split()/split(\",\")/' words.py");
}

TEST_P(Toolchains, Vitest) {
  ENTER_EXAMPLE("vitest");
  launch.env["CI"] = "true";
  exercise("sed -i 's/^test(/test.only(/' slug.test.ts");
}

TEST_P(Toolchains, Jest) {
  ENTER_EXAMPLE("jest");
  launch.env["CI"] = "true";
  exercise("sed -i 's/toEqual(.*/toMatchSnapshot();/' chunk.test.js");
}

TEST_P(Toolchains, Pnpm) {
  ENTER_EXAMPLE("pnpm");
  // With this, pnpm does not ask before it empties node_modules.
  launch.env["CI"] = "true";
  exercise("sed -i s/rsort/sort/ releases.js");
  // Another worktree, which borrows the modules.
  EXPECT_THAT(
      sh("git worktree add -q ../linked HEAD~2; cd ../linked; ln -s ../project/node_modules .; "
         "echo node_modules >> ../project/.git/info/exclude; verigate run --only version,test"),
      exits(0));
}

TEST_P(Toolchains, Uv) {
  ENTER_EXAMPLE("uv");
  // It then builds the project again, in its cache.
  EXPECT_THAT(sh("touch pyproject.toml; verigate run --sandbox landlock"),
              exits(0, "Built greeter"));
  exercise("sed -i 's/\\[0\\]/[1]/' names/src/names/__init__.py");
}

TEST_P(Toolchains, RealServersAndClientsNeedNoNamespace) {
  for (const char* program : {"python3", "node", "go", "javac", "rustc"}) {
    if (!has_program(program)) GTEST_SKIP() << "needs " << program;
  }
  // Built where the compilers' caches are warm.
  launch.env["GOCACHE"] = BUILD_FOLDER "/examples/go-cache";
  commit("cp " + quote(SOURCE_FOLDER) +
         "/tests/data/servers/* .; go build -o build/go server.go; "
         "javac -d build Server.java; rustc -o build/rust server.rs");
  launch.env.erase("GOCACHE");
  matrix(
      "sandbox: landlock\nchecks: {python: python3 server.py, node: node server.js, go: build/go, "
      "java: java -cp build Server, rust: build/rust}");
  for (const std::string abi : {"2", "99"}) {
    ok("VERIGATE_LANDLOCK_ABI=" + abi + " verigate run");
    EXPECT_EQ(ok("grep -h '^tcp' .verigate/logs/*.log | uniq -c | xargs"), "5 tcp unix");
  }
}

TEST_P(Toolchains, Rust) {
  ENTER_EXAMPLE("rust");
  exercise("sed -i 's/% 10 == 0/% 10 == 1/' src/lib.rs");
}

TEST_P(Toolchains, Go) {
  ENTER_EXAMPLE("go");
  exercise("sed -i s/ToUpper/ToLower/ initials.go");
}

TEST_P(Toolchains, JavaAndMaven) {
  ENTER_EXAMPLE("maven");
  EXPECT_EQ(inside("java src/main/java/Leap.java 2000"), "true");
  exercise("sed -i s/400/300/ src/main/java/Leap.java");
}

TEST_P(Toolchains, CcacheIsWarmInsideAndPersistsOnlyIfWritable) {
  if (!has_program("ccache")) GTEST_SKIP() << "needs ccache";
  ENTER_EXAMPLE("make");
  const std::string hits = "ccache --print-stats | sed -n 's/^direct_cache_hit\\t//p'";
  const std::string compile = "mkdir -p build; ccache cc -c roman.c -o build/roman.o; " + hits;
  ok("touch -d '1 hour ago' *; sleep 1; mkdir ~/.cache; " + compile);
  EXPECT_EQ(inside(compile), "1");
  EXPECT_EQ(ok(hits), "0");
  matrix("writable: ~/.cache/ccache\nchecks: {c: 'true'}");
  EXPECT_EQ(inside(compile), "1");
  EXPECT_EQ(ok(hits), "1");
}

TEST_P(Toolchains, PyenvGivesTheSamePython) {
  if (sh("command -v python3 | grep -q pyenv").status != 0) GTEST_SKIP() << "needs pyenv";
  const std::string identify = "python3 -c 'import sys, ssl; print(sys.executable, sys.version)'";
  EXPECT_EQ(inside(identify), ok(identify));
}

class Habits : public Workbench {};
FOR_BOTH_USERS(Habits);

TEST_P(Habits, PathNeverFallsThroughToAnotherProgram) {
  write("../home/opt/tool/lib/answer", "mine\n");
  write("../home/opt/tool/bin/date", "#!/bin/sh\ncat $(dirname $(realpath $0))/../lib/answer\n");
  ok("chmod +x ~/opt/tool/bin/date; mkdir -p ~/.local/bin; ln -s ../../opt/tool/bin/date "
     "~/.local/bin");
  launch.env["PATH"] = launch.env["HOME"] + "/.local/bin:" + launch.env["PATH"];
  EXPECT_EQ(inside("date"), "mine");

  write("../home/hidden/sh", "#!/bin/sh\necho mine\n");
  write("../home/.local/bin/true", "#!" + launch.env["HOME"] + "/hidden/sh\n");
  ok("chmod +x ~/hidden/sh ~/.local/bin/true");
  matrix("checks: {c: [true]}");
  EXPECT_THAT(sh("verigate run"), exits(1, "or its interpreter is hidden"));
}

TEST_P(Habits, TheHomeIsAtItsPathAndThrownAway) {
  ok("mkdir -p ~/.cache ~/letters; echo warm > ~/.cache/a; touch ~/letters/b");
  EXPECT_EQ(inside("echo $HOME; ls -A ~; cat ~/.cache/a; touch ~/new ~/.cache/new"),
            launch.env["HOME"] + "\n.cache\n.gitconfig\nwarm");
  EXPECT_EQ(ok("ls ~ ~/.cache | grep -c new || true"), "0");
}

TEST_P(Habits, TemporaryRepositoriesAndArchivesWork) {
  ok("git config --global commit.gpgSign true; git config --global core.excludesFile ~/ignored; "
     "echo '*.swp' > ~/ignored; touch a.swp");
  EXPECT_EQ(
      inside(
          R"(git status --porcelain; tar cf /tmp/a.tar --owner=123 a.txt; cd $(mktemp -d); tar xf /tmp/a.tar
                      git init -q; git add .; git commit -qm x; git log --format='%an %D')"),
      "Test HEAD -> main");
}

TEST_P(Habits, UnderParallelMakeOnlyTheJobCountGoesIn) {
  write("Makefile",
        "verify:\n\t+verigate run --check c 'make inner'\ninner:\n\t@ls /proc/self/fd | xargs; "
        "echo $$MAKEFLAGS; exit $${STATUS:-0}\n");
  commit();
  EXPECT_THAT(sh("make -j3 -i verify"), exits(0, "PASSED"));
  EXPECT_THAT(ok("cat .verigate/logs/c.log"),
              AllOf(HasSubstr("0 1 2 3\n-j3"), Not(HasSubstr("warning"))));
}

TEST_P(Habits, VerboseListsTheDroppedNames) {
  EXPECT_THAT(sh("CI=1 CC=clang MINE=hush verigate run --verbose --check c 'echo $CI $CC'"),
              AllOf(exits(0, "\n1 clang\n"), exits(0, " MINE "), Not(exits(0, "hush"))));
}

TEST_P(Habits, FlagsAreNeverDroppedInSilence) {
  EXPECT_THAT(sh("CFLAGS='-DMAX_TOKEN=256 -DUSE_PASSWORD=false' MAVEN_OPTS=-Dpassword=hunter2 "
                 "verigate run --check c 'echo $CFLAGS $MAVEN_OPTS.'"),
              AllOf(exits(0, "\n-DMAX_TOKEN=256 -DUSE_PASSWORD=false .\n"),
                    exits(0, "warning: 'MAVEN_OPTS' seems to hold a credential")));
}

TEST_P(Habits, ACheckCanMakeItsOwnEnvFile) {
  commit("echo .env >> .gitignore; echo mine > .env");
  EXPECT_THAT(gate("cp a.txt .env; cat .env"),
              AllOf(exits(0, "\none\n"), exits(0, "as empty, unless they are 'readable': .env")));
  EXPECT_EQ(ok("cat .env"), "mine");
}

TEST_P(Habits, SecretsStayRedactedAsRealToolsEncodeThem) {
  launch.env["MY_TOKEN"] = "fäke (pass)!word@/" + std::string(30, 'x') + std::string(40, 'y');
  matrix("pass-env: MY_TOKEN\nchecks: {c: x}");
  EXPECT_THAT(inside("echo $MY_TOKEN | base64"),
              ::testing::MatchesRegex("\\[REDACTED\\]\n\\[REDACTED\\].{0,4}"));
  EXPECT_EQ(
      inside(
          R"sh(python3 -c 'import json, os, urllib.parse as u; t = os.environ["MY_TOKEN"]; print(json.dumps(t), u.quote(t, safe="!()"), u.quote_plus(t))')sh"),
      "\"[REDACTED]\" [REDACTED] [REDACTED]");
}

class Init : public Workbench {
 protected:
  /// The matrix that it writes passes, and fails once `breakage` has run.
  void exercise(const std::string& breakage) const {
    commit("verigate init");
    EXPECT_THAT(sh("verigate run && verigate run --staged && verigate run"), exits(0));
    commit(breakage);
    EXPECT_THAT(sh("verigate run"), exits(1));
  }
};
FOR_ORDINARY_USER(Init);

TEST_P(Init, NeverOverwritesAndNeverGuesses) {
  EXPECT_THAT(sh("verigate init"), exits(2, "found no CMake"));
  write("Makefile", "all:\ncheck:\n");
  write(".verigate.yaml", "mine");
  EXPECT_THAT(sh("verigate init"), exits(2, "already exists"));
  EXPECT_THAT(sh("rm .verigate.yaml; verigate init"),
              exits(0, "Next:\n  verigate run --allow-dirty"));
  EXPECT_THAT(sh("verigate run --allow-dirty"), exits(0, "make check"));
}

TEST_P(Init, Meson) {
  REQUIRE_PROGRAM("meson");
  write("meson.build", "project('a')\nsubdir('tests')\n");
  write("tests/meson.build", "test('a', find_program('sh'), args: files('a.sh'))\n");
  write("tests/a.sh", "exit 0\n");
  exercise("echo exit 1 > tests/a.sh");
}

TEST_P(Init, Ruby) {
  REQUIRE_PROGRAM("bundle");
  write("Gemfile", "gem 'rake'\ngem 'minitest'\n");
  write("Rakefile", "require 'rake/testtask'\nRake::TestTask.new\n");
  write("test/test_sum.rb",
        "require 'minitest/autorun'\nclass Sum < Minitest::Test\n def test_it; assert_equal 4, 2 + "
        "2; end\nend\n");
  exercise("sed -i s/4/5/ test/test_sum.rb");
  ok("git rm -q Rakefile verigate.yml; sed -i s/5/4/ test/test_sum.rb");
  exercise("sed -i s/4/5/ test/test_sum.rb");
}

TEST_P(Init, BatsBesideAMakefileThatOnlyBuilds) {
  REQUIRE_PROGRAM("bats");
  write("Makefile", "all:\n");
  write("test/unit/a.bats", "@test a {\n grep one a.txt\n}\n");
  write("test/test_helper/own.bats", "@test a {\n false\n}\n");
  exercise("echo > a.txt");
}

TEST_P(Init, CMakeTestsBehindAnOption) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(a NONE)\noption(A_TESTS \"\" OFF)\n"
        "if(A_TESTS)\nadd_subdirectory(tests)\nendif()\n");
  write("tests/CMakeLists.txt",
        "enable_testing()\nadd_test(a grep one ${CMAKE_SOURCE_DIR}/a.txt)\n");
  exercise("echo > a.txt");
}

TEST_P(Init, ANodeProjectBelowTheTopWithItsModules) {
  REQUIRE_PROGRAM("npm");
  write("apps/web/package.json", R"({"scripts": {"test": "node --test"}})");
  write("apps/web/.gitignore", "node_modules\n");
  write("apps/web/node_modules/four.js", "module.exports = 4;\n");
  write("apps/web/a.test.js",
        "require('node:test')('a', () => require('assert').equal(require('four'), 2 + 2));\n");
  exercise("sed -i 's/2 + 2/5/' apps/web/a.test.js");
  EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr("name=\"a\""));
}

TEST_P(Init, WhatItIgnoresHidesNoSource) {
  for (const char* file : {"pom.xml", "core/pom.xml", "core/src/main/target/A.java",
                           "CMakeLists.txt", "build/release.sh"})
    write(file, "");
  EXPECT_EQ(ok("verigate init >&2; grep ^ignore verigate.yml"),
            "ignore: [/build-verigate/, /target/, /core/target/]");
}

TEST_P(Init, FindsTheProjectsOfAMonorepo) {
  write("web app/package.json", R"({"scripts": {"test": "jest", "lint": "eslint", "start": "x"}})");
  write("api/go.mod", "module a\n");
  write("api/Cargo.toml", "");
  ok("mkdir api/tests; touch api/a_test.go api/tests/a.rs 'web app/a.test.js'");
  EXPECT_THAT(sh("verigate init"), exits(0, "(cd 'web app' && npm install)"));
  EXPECT_EQ(ok("verigate validate | sed 1d | cut -d: -f1 | xargs"),
            "api-rust-test api-go-vet api-go-test webapp-lint webapp-test");
}

}  // namespace
}  // namespace verigate::testing
