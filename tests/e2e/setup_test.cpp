#include "tests/support/examples.hpp"
#include "tests/support/listener.hpp"

namespace verigate::testing {
namespace {

constexpr const char* kMatrix = R"(setup:
  s: {run: mkdir -p build; cp a.txt build/lib, inputs: a.txt, outputs: build}
checks: {c: cat build/lib}
)";

class Preparation : public Workbench {};
FOR_BOTH_USERS(Preparation);

TEST_P(Preparation, OnlyAStepHasTheNetwork) {
  const auto server = listen_on_loopback(SOCK_STREAM);
  const std::string connect = "bash -c 'echo > /dev/tcp/127.0.0.1/" + server.address + "'";
  ok(connect);
  matrix("setup: {s: \"" + connect + "\"}\nchecks: {c: \"" + connect + "\"}");
  for (const std::string flags : {"--sandbox namespaces", "--sandbox landlock --clean"}) {
    ok("rm -rf ~/.local/state");
    EXPECT_THAT(sh("verigate run --setup " + flags), exits(1));
    EXPECT_EQ(record().setup.value().at(0).status, receipts::Status::kPassed) << flags;
    EXPECT_EQ(record().checks.at(0).status, receipts::Status::kFailed) << flags;
  }
}

TEST_P(Preparation, AStepGetsNoKeyOrCredentialAndKeepsOnlyCaches) {
  ok(R"(umask 077; verigate run --check c true; verigate keygen > ../key; mkdir ~/.ssh
        echo fake > ~/.ssh/id_rsa; echo '//r.test/:_authToken=fake' > ~/.npmrc)");
  launch.env["NPM_TOKEN"] = "made-up-token";
  launch.env["VERIGATE_KEY"] = bench.path() / "key";
  const std::string home = launch.env["HOME"];
  write("step.sh",
        "cat " + launch.env["VERIGATE_KEY"] + " " + home + "/.local/state/verigate/*key* " + home +
            "/.ssh/id_rsa ~/.npmrc 2>/dev/null | wc -w; echo \"[$NPM_TOKEN$VERIGATE_KEY]\"\n"
            "mkdir -p ~/.cache/tool; touch ~/.cache/tool/$1 ~/other");
  EXPECT_EQ(ok("bash step.sh bare | head -1; rm ~/other"), "4");
  for (const std::string sandbox : {"namespaces", "landlock"}) {
    matrix("setup: {s: bash step.sh " + sandbox + "}\nchecks: {c: 'true'}");
    EXPECT_THAT(sh("verigate setup --sandbox " + sandbox), exits(0, "\n0\n[]\n"));
  }
  EXPECT_EQ(ok("ls ~ ~/.cache/tool | xargs"),
            home + ": " + home + "/.cache/tool: bare landlock namespaces");
  matrix("setup: {s: {run: 'true', env: {A: " + ok("cat ../key") + "}}}\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate setup"), exits(2, "would get the signing key"));
}

TEST_P(Preparation, ACleanRunOfAnotherLockfileLeavesTheWorktreeAlone) {
  matrix(kMatrix);
  commit("echo newer > a.txt");
  ok("verigate setup");
  for (const std::string sandbox : {"namespaces", "landlock"}) {
    launch.env["FLAGS"] = "--sandbox " + sandbox;
    EXPECT_THAT(sh("verigate run --clean $FLAGS"), exits(0, "\nnewer\n"));
    ok("rm -rf ~/.local/state/verigate/prepared");
    EXPECT_THAT(sh("verigate run --commit HEAD^ $FLAGS"), exits(2, "Pass --setup"));
    EXPECT_THAT(sh("verigate run --commit HEAD^ --setup $FLAGS"), exits(0, "\none\n"));
    EXPECT_THAT(sh("verigate run --commit HEAD^ $FLAGS"),
                AllOf(exits(0, "\none\n"), exits(0, "up to date")));
    EXPECT_THAT(sh("verigate verify --clean --commit HEAD^"), exits(0, "build/"));
    EXPECT_EQ(ok("cat build/lib"), "newer");
  }
}

class Steps : public Workbench {};
FOR_ORDINARY_USER(Steps);

TEST_P(Steps, AreDueUntilTheyPassWithTheseInputsAndTheirOutputsAreThere) {
  matrix(kMatrix);
  EXPECT_THAT(sh("verigate run"),
              AllOf(exits(2, "has not passed here"), exits(2, "verigate setup")));
  EXPECT_THAT(sh("verigate doctor"), exits(2, "'s' is due"));
  EXPECT_THAT(sh("verigate setup; verigate doctor"), exits(0, "1 step, up to date"));
  commit("echo other > src/b.txt");
  EXPECT_THAT(sh("verigate run --setup && verigate verify"), exits(0));
  EXPECT_EQ(record().setup.value().at(0).reason, receipts::Reason::kUpToDate);
  commit("echo other > a.txt");
  EXPECT_THAT(sh("verigate run"), exits(2, "its inputs or settings"));
  EXPECT_THAT(sh("verigate run --setup"), exits(0, "\nother\n"));
  EXPECT_THAT(ok("cat .verigate/junit.xml; ls .verigate/logs"), HasSubstr("setup.s.log"));
  EXPECT_THAT(sh("rm -r build; verigate run"), exits(2, "its output 'build/' is gone"));
  EXPECT_EQ(
      ok("verigate setup >&2; echo spoilt > build/lib; verigate setup --force >&2; cat build/lib"),
      "other");
}

TEST_P(Steps, OneThatFailsOrEditsStopsTheRunAndStaysDue) {
  matrix(
      "setup: {s: {run: mkdir -p build; grep one a.txt, inputs: a.txt, outputs: build}, t: "
      "'true'}\nchecks: {c: 'true'}");
  commit("verigate setup; echo other > a.txt");
  EXPECT_THAT(sh("verigate run --setup"), exits(1, "setup.s failed, so no check ran"));
  EXPECT_EQ(record().reason, receipts::Reason::kSetupFailed);
  EXPECT_EQ(record().checks.at(0).status, receipts::Status::kSkipped);
  EXPECT_THAT(sh("verigate verify"), exits(1));
  // It may have spoilt what it made from the first input.
  EXPECT_THAT(sh("git checkout -q HEAD^; verigate run"), exits(2, "is due"));
  matrix("setup: {s: echo edit >> a.txt}\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate run --clean --setup"), exits(3, "a.txt"));
  EXPECT_THAT(sh("verigate run --clean"), exits(2, "is due"));
  EXPECT_THAT(sh("verigate setup"), exits(3, "a.txt"));
}

TEST_P(Steps, ALaterOneIsRedoneWhenTheOutputsThatItChangedAreNew) {
  matrix(R"(setup:
  first: {run: rm -rf build; mkdir build; cp a.txt build/lib, inputs: a.txt, outputs: build}
  second: {run: echo patched >> build/lib}
checks: {c: xargs < build/lib})");
  for (const std::string flags : {"--clean", ""}) {
    for (const std::string text : {"1", "2"}) {
      commit("echo " + text + " > a.txt");
      EXPECT_THAT(sh("verigate run --setup " + flags), exits(0, "\n" + text + " patched\n"));
      EXPECT_THAT(sh("verigate run " + flags), exits(0, "\n" + text + " patched\n"));
    }
  }
}

constexpr const char* kAddingStep = R"(setup:
  s: {run: mkdir -p build; touch build/$(cat a.txt), inputs: a.txt, outputs: build}
checks: {c: ls build | xargs}
)";

TEST_P(Steps, WhatWasInstalledByHandStaysOutOfACleanRun) {
  matrix(kAddingStep);
  ok("verigate setup; mkdir build/.cache; touch build/.cache/entry");
  EXPECT_EQ(inside("ls -A build", "--clean"), "one");
  EXPECT_THAT(sh("touch build/by-hand; verigate run"), exits(0, "\nby-hand one\n"));
  EXPECT_THAT(sh("verigate run --clean"),
              AllOf(exits(2, "have changed since"), exits(2, "'verigate setup --clean'")));
  EXPECT_THAT(sh("verigate setup --clean && verigate run --clean"), exits(0, "\none\n"));
  EXPECT_EQ(ok("ls build | xargs"), "by-hand one");
}

TEST_P(Steps, WhatAnOlderLockfileInstalledStaysOutOfACleanRun) {
  matrix(kAddingStep);
  commit("verigate setup; echo two > a.txt");
  EXPECT_THAT(sh("verigate setup; verigate run --commit HEAD"), exits(2, "over older outputs"));
  commit("echo 'clean: true' >> verigate.yml");
  EXPECT_THAT(sh("verigate setup && verigate run"), exits(0, "\ntwo\n"));
  EXPECT_EQ(ok("ls build | xargs"), "one two");
  EXPECT_THAT(ok("rm -r build; echo three > a.txt; verigate setup"), Not(HasSubstr("again")));
}

TEST_P(Steps, OneThatBuildsOnAnotherIsDueWithIt) {
  matrix(R"(setup:
  tool: {run: mkdir -p build; cp a.txt build/tool, inputs: a.txt, outputs: build/tool}
  by-need: {run: cp build/tool build/1, needs: tool, outputs: build/1}
  by-input: {run: cp build/tool build/2, inputs: /build/tool, outputs: build/2}
  apart: 'true'
checks: {c: cat build/1 build/2 | xargs})");
  for (const std::string text : {"x", "y"}) {
    commit("echo " + text + " > a.txt");
    EXPECT_THAT(ok("verigate run --clean --setup 2>&1"),
                AllOf(ContainsRegex("\n(" + text + " ?){2}\n"), Not(HasSubstr("warning"))));
  }
  EXPECT_EQ(record().setup.value().at(3).reason, receipts::Reason::kUpToDate);
}

TEST_P(Steps, ADependencyThatOneWritesToIsNotItsOutput) {
  matrix(
      "dependencies: build\nsetup: {s: mkdir -p build; touch build/stamp}\nchecks: {c: cat "
      "build/desk}");
  write("build/desk", "");
  EXPECT_THAT(sh("verigate run --clean --setup"), exits(0, "build/ is discarded"));
  EXPECT_THAT(sh("rm -r build; verigate run --clean --setup"), exits(1));
}

TEST_P(Steps, AnInputThatIsASymlinkStandsForItsTarget) {
  ok("ln -s ../a.txt src/inner; ln -s src/inner lock");
  matrix("setup: {s: {run: 'true', inputs: lock}}\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate setup && verigate run --clean"), exits(0));
  commit("echo other > a.txt");
  EXPECT_THAT(sh("verigate run"), exits(2, "its inputs or settings"));
  EXPECT_THAT(sh("verigate run --clean"), exits(2, "its inputs or settings"));
}

TEST_P(Steps, TheWorktreesOutputsServeACleanRunOnlyIfTheLineEndingsAreACheckouts) {
  commit("echo 'a.txt eol=crlf' > .gitattributes");
  matrix(kMatrix);
  EXPECT_THAT(sh("verigate setup && verigate run --clean"), exits(2, "its inputs or settings"));
  EXPECT_THAT(sh("rm a.txt; git checkout -q a.txt; verigate setup && verigate run --clean"),
              exits(0));
}

TEST_P(Steps, InputsThatMatchNothingAreReportedByEveryRun) {
  matrix("setup: {s: {run: 'true', inputs: lokc}}\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate setup >/dev/null 2>&1; verigate run"),
              exits(0, "no covered file matches"));
}

TEST_P(Steps, MakeFindsTheirOutputsUpToDate) {
  write("Makefile", "test: build\n\techo tested\nbuild: a.txt\n\tfalse\n");
  matrix(kMatrix);
  EXPECT_EQ(inside("make -s test", "--clean --setup"), "tested");
  EXPECT_EQ(inside("make -s test", "--clean"), "tested");
}

// A virtual environment links to its interpreter, and the home under landlock is temporary.
TEST_P(Steps, UvsInterpretersKeepTheirPath) {
  write("step.sh", R"(d=${UV_PYTHON_INSTALL_DIR:-~/.local/share/uv/python}
                      echo interpreter > $d/3; mkdir -p build; ln -s $d/3 build/python)");
  matrix("setup: {s: {run: bash step.sh, outputs: build}}\nchecks: {c: cat build/python}");
  EXPECT_THAT(sh("verigate run --clean --setup --sandbox landlock"), exits(0, "\ninterpreter\n"));
}

TEST_P(Steps, ExecCanTakeAStepsSettings) {
  matrix("setup: {s: {run: 'true', cwd: src, env: {WHO: step}}}\nchecks: {c: 'true'}");
  EXPECT_EQ(ok("verigate exec --as s -- sh -c 'echo $WHO; ls'"), "step\nb.txt");
  EXPECT_THAT(sh("verigate exec --as c -- true"), exits(0, "is due"));
}

/// Projects that `init --setup` is tried on. Each has one dependency, which only a server in the
/// test's own network namespace can give it.
class Installers : public ExampleBench {
 protected:
  void SetUp() override {
    ExampleBench::SetUp();
    if (IsSkipped()) return;
    write("../servers.py", read_file(SOURCE_FOLDER "/tests/support/servers.py"));
    ok("mkdir ../site");
  }

  [[nodiscard]] Ran online(const std::string& script) const {
    return sh("unshare -Urn sh -ec " +
              quote("ip link set lo up; exec /usr/bin/python3 ../servers.py $BENCH/site bash -ec " +
                    quote(script)));
  }

  /// From a fresh clone, with the caches empty and then with the server gone.
  void exercise(const std::string& step) const {
    commit("verigate init --setup");
    EXPECT_THAT(ok("cat verigate.yml"), AllOf(HasSubstr("\nclean: true\n"), HasSubstr(step)));
    ok("git clean -qxdff; rm -f ../site/log");
    EXPECT_THAT(sh("verigate run"), exits(2, "is due"));
    EXPECT_THAT(online("verigate run --setup"), exits(0));
    EXPECT_THAT(ok("cat ../site/log"), HasSubstr("GET /"));
    EXPECT_THAT(sh("verigate run --sandbox landlock && verigate verify"), exits(0, "up to date"));
    EXPECT_EQ(ok("git status --porcelain --ignored"), "!! .verigate/");
  }
};
FOR_THIS_USER(Installers);

TEST_P(Installers, Npm) {
  REQUIRE_PROGRAM("npm");
  write("../site/package/package.json",
        R"({"name": "dep", "version": "1.0.0", "bin": {"dep": "dep.js"}})");
  write("../site/package/dep.js", "#!/usr/bin/env node\nconsole.log('installed');\n");
  write(
      "package.json",
      R"({"scripts": {"test": "dep"}, "dependencies": {"dep": "http://127.0.0.2:8000/dep.tgz"}})");
  write(".npmrc", "audit=false\nupdate-notifier=false\n");
  ok("tar -C ../site -czf ../site/dep.tgz package");
  ASSERT_THAT(online("npm install --package-lock-only; rm -r ~/.npm"), exits(0));
  exercise("run: npm ci");
  // The step kept what it downloaded, so npm needs the server no more.
  EXPECT_THAT(sh("unshare -Urn verigate setup --force && node_modules/.bin/dep"),
              exits(0, "installed"));
}

TEST_P(Installers, Pip) {
  write("../wheel/dep.py", "ANSWER = 42\n");
  write("../wheel/dep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1\n");
  write("../wheel/dep-1.dist-info/WHEEL",
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  ok("cd ../wheel; touch dep-1.dist-info/RECORD; mkdir ../site/dep; python3 -m zipfile -c "
     "../site/dep/dep-1-py3-none-any.whl *");
  write("requirements.txt", "dep\n");
  write("tests/test_it.py",
        "import unittest, dep\nclass T(unittest.TestCase):\n def test_it(self): assert dep.ANSWER "
        "== 42\n");
  write("tests/__init__.py", "");
  launch.env.insert(
      {{"PIP_INDEX_URL", "http://127.0.0.2:8000"}, {"PIP_TRUSTED_HOST", "127.0.0.2"}});
  exercise("pip install -r requirements.txt");
}

TEST_P(Installers, Go) {
  REQUIRE_PROGRAM("go");
  write("../zip/dep.test/dep@v1.0.0/dep.go", "package dep\nconst Answer = 42\n");
  write("../site/dep.test/dep/@v/v1.0.0.mod", "module dep.test/dep\n");
  write("../site/dep.test/dep/@v/v1.0.0.info", R"({"Version": "v1.0.0"})");
  ok(R"sh(cd ../zip; python3 -c "import sys, zipfile; zipfile.ZipFile('../site/dep.test/dep/@v/v1.0.0.zip', 'w').write(sys.argv[1])" dep.test/dep@v1.0.0/dep.go)sh");
  write("go.mod", "module a\ngo 1.19\nrequire dep.test/dep v1.0.0\n");
  write("a_test.go",
        "package a\nimport (\"testing\"; \"dep.test/dep\")\nfunc TestIt(t *testing.T) { "
        "t.Log(dep.Answer) }\n");
  launch.env.insert(
      {{"GOPROXY", "http://127.0.0.2:8000"}, {"GOSUMDB", "off"}, {"GOFLAGS", "-modcacherw"}});
  ASSERT_THAT(online("go mod tidy; go clean -modcache"), exits(0));
  exercise("go mod download");
}

TEST_P(Installers, TheFilesThatAManifestNamesAreInputs) {
  write(
      "package.json",
      R"({"scripts": {"test": "node t.js", "postinstall": "node ./tools/post.js gone.js"}, "dependencies": {"d": "file:d.tgz"}})");
  write("requirements.txt", "-r more/base.txt\n-f wheels\n");
  write("more/base.txt", "--constraint=pins.txt\n-r ../requirements.txt\n");
  ok("mkdir tools tests wheels; touch d.tgz t.js tools/post.js more/pins.txt tests/test_it.py");
  EXPECT_THAT(ok("verigate init --setup >&2; cat verigate.yml"),
              AllOf(HasSubstr("[package.json, tools/post.js, d.tgz]"),
                    HasSubstr("[requirements.txt, more/base.txt, wheels, more/pins.txt]")));
}

TEST_P(Installers, EachLockfileImpliesItsStep) {
  const std::vector<std::array<std::string, 3>> projects = {
      {"package.json", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
      {"package.json", "yarn.lock", "yarn install --frozen-lockfile"},
      {"pyproject.toml", "uv.lock", "uv sync --locked"},
      {"Cargo.toml", "Cargo.lock", "cargo fetch --locked"},
      {"pom.xml", "mvnw", "./mvnw --batch-mode"},
      {"build.gradle", "gradlew", "./gradlew --no-daemon"},
      {"Gemfile", "Gemfile.lock", "BUNDLE_FROZEN=true bundle install"}};
  for (const auto& [manifest, lockfile, command] : projects) {
    ok("git clean -qfd; mkdir -p app/spec app/tests; touch app/spec/a_spec.rb app/tests/test_a.py");
    write("app/" + manifest, R"({"scripts": {"test": "x"}})");
    write("app/" + lockfile, "");
    EXPECT_THAT(ok("verigate init --setup >&2; verigate validate >&2; cat verigate.yml"),
                AllOf(HasSubstr(command), HasSubstr("    cwd: app\n")));
  }
}

}  // namespace
}  // namespace verigate::testing
