#include <map>

#include "matrix/loader.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/detect/detect.hpp"
#include "runner/commands/detect/matrix_text.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

namespace detect = runner::detect;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using Files = std::map<std::string, std::string>;

/// What init finds among the files, where these programs are installed.
struct Found : detect::Proposal {
  explicit Found(const Files& files, const detect::Words& programs = {"pytest"}) {
    const Scratch scratch;
    const fs::path top = scratch.path() / "top";
    fs::create_directories(top / ".git");
    for (const auto& [path, text] : files) write_file(top / path, text);
    for (const std::string& program : programs) {
      write_file(scratch.path() / program, "");
      fs::permissions(scratch.path() / program, fs::perms::owner_all);
    }
    for (const bool with_setup : {true, false}) {
      Proposal& own = with_setup ? set_up : *this;
      own = detect::projects_in(top, {with_setup, {{"PATH", scratch.path()}}});
      if (own.checks.empty()) continue;
      loaded = matrix::load(detect::matrix_text(own, with_setup), "verigate.yml");
      EXPECT_EQ(loaded.checks.size(), own.checks.size());
    }
    for (const detect::Check& check : checks) {
      names += (names.empty() ? "" : " ") + check.name;
      named[check.name] = check;
    }
  }

  const detect::Check& operator[](const std::string& name) const { return named.at(name); }

  Proposal set_up;
  matrix::Matrix loaded;
  std::string names;
  std::map<std::string, detect::Check> named;
};

std::string scripts(const std::string& members, const std::string& more = "") {
  return "{" + more + R"("scripts": {)" + members + "}}";
}

TEST(InitNode, AScriptThatWritesIsTheFixAndNeverTheCheck) {
  const Found found(Files{{"package.json", scripts(R"("lint": "eslint src --fix",
      "format": "prettier -w . && biome format --write", "build": "tsc", "test": "tap")")}});
  EXPECT_EQ(found.names, "format lint build test");
  EXPECT_EQ(found["lint"].command, "npx --no-install eslint src");
  EXPECT_EQ(found["lint"].fix, "npm run lint");
  EXPECT_EQ(found["format"].command,
            "npx --no-install prettier . --check && npx --no-install biome format");
  EXPECT_EQ(found["test"].needs, "build");
  EXPECT_THAT(found.dependencies, ElementsAre("node_modules"));
  EXPECT_THAT(found.pragmas, ElementsAre("prettier-ignore"));
  EXPECT_EQ(
      Found(Files{{"package.json", scripts(R"("lint": "run-s lint:*", "lint:a": "x --fix")")}})
          .names,
      "");
}

TEST(InitNode, AScriptThatOnlyChecksGetsAFix) {
  const Found found(Files{{"package.json", scripts(R"("lint": "eslint . && tsc", "fmt:check": "x",
      "fmt": "y", "check-types": "tsc")",
                                                   R"("packageManager": "pnpm@9.0.0",)")}});
  EXPECT_EQ(found.names, "format lint typecheck");
  EXPECT_EQ(found["lint"].fix, "pnpm exec eslint . --fix");
  EXPECT_EQ(found["format"].fix, "pnpm run fmt");
}

TEST(InitNode, TestsRunOnceAndReportWhereTheRunnerCan) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"vitest", "test -- --run --reporter=default", ".test-reports/vitest.xml"},
      {"tsc && node --test test/", "--test-reporter=junit", ".test-reports/node.xml"},
      {"cross-env A=b mocha", "--reporter xunit", ".test-reports/mocha.xml"},
      {"mocha --reporter spec", "npm run test", ""},
      {"vitest run && tsd", "CI=true npm run test", ""},
      {"react-scripts test", "CI=true npm run test", ""},
      {"jest --watchAll", "--watchAll=false", ""},
      {"ng test", "--watch=false", ""},
      {"a;", "npm run test", ""}};
  for (const auto& [script, command, report] : cases) {
    const Found found(
        {{"package.json", scripts(R"("test": ")" + script + '"')}, {"a.test.js", ""}});
    EXPECT_THAT(found["test"].command, HasSubstr(command));
    EXPECT_EQ(found["test"].junit, report);
  }
  EXPECT_EQ(Found(Files{{"package.json", scripts(R"("test": "react-scripts test")")}}).names, "");
}

TEST(InitNode, AWorkspaceIsInstalledOnceAndBuiltInOrder) {
  const std::string both = R"("build": "tsup", "test": "tap")";
  const Found found(
      Files{{"package.json", R"({"workspaces": ["apps/*", "libs/**"]})"},
            {"apps/web/package.json", scripts(both, R"("dependencies": {"ui": "*"},)")},
            {"libs/ui/package.json", scripts(both, R"("name": "ui",)")},
            {"other/package.json", scripts(R"("test": "tap")")}});
  EXPECT_EQ(found.names, "build ui-test web-test other-test");
  EXPECT_EQ(found["build"].command,
            "(cd libs/ui && npm run build) && (cd apps/web && npm run build)");
  EXPECT_THAT(found.prepare, ElementsAre("npm install", "(cd other && npm install)"));
  EXPECT_THAT(found.ignore, Contains("/libs/ui/dist/"));
}

TEST(InitNode, TaskRunnersDoNotAnswerFromTheirCaches) {
  EXPECT_EQ(Found(Files{{"package.json", scripts(R"("test": "turbo test")")}})["test"].command,
            "export TURBO_FORCE=true; npm run test");
  for (const char* members :
       {R"("test": "turbo run test && node --test t.js")",
        R"("pretest": "turbo run build", "test": "node t.js")", R"("check-types": "turbo x")"})
    EXPECT_THAT(Found(Files{{"package.json", scripts(members)}}).checks.at(0).command,
                StartsWith("export TURBO_FORCE=true; "));
  EXPECT_THAT(Found(Files{{"package.json", "{}"}, {"nx.json", R"({"test": {}})"}})["test"].command,
              EndsWith("NX_SKIP_NX_CACHE=true; npx --no-install nx run-many -t test"));
}

TEST(InitNode, AFolderOfSourcesIsNoOutput) {
  const Found found(
      {{"package.json", scripts(R"("build": "node build/all.js")", R"("main": "lib/a.js",)")},
       {"build/all.js", ""},
       {".gitignore", "node_modules"}});
  EXPECT_THAT(found.ignore, ElementsAre("/package-lock.json", "/lib/"));
}

TEST(InitPython, FindsNestedTestsAndASrcLayout) {
  const Found found(Files{{"pyproject.toml", "[project]\n"},
                          {"src/a/__init__.py", ""},
                          {"tests/unit/test_a.py", ""},
                          {"examples/test_b.py", ""}});
  EXPECT_THAT(found["test"].command,
              EndsWith("PYTHONPATH=src:. pytest --junitxml=.test-reports/pytest.xml tests"));
  EXPECT_THAT(found.prepare, IsEmpty());
}

TEST(InitPython, DependenciesGoIntoAnEnvironmentThatACleanRunSees) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"requirements.txt", "flask\n", "pip install -r requirements.txt pytest"},
      {"pyproject.toml",
       "[project]\ndependencies = [\n 'a']\n[project.optional-dependencies]\ntest = []",
       "-e '.[test]'"},
      {"pyproject.toml", "[tool.poetry]\n", "poetry install"},
      {"uv.lock", "", "uv sync --locked"},
      {"pdm.lock", "", "pdm sync"},
      {"Pipfile", "", "pipenv install"}};
  for (const auto& [file, text, command] : cases) {
    const Found found(Files{{file, text}, {"tests/test_a.py", "def test_a(): pass"}});
    EXPECT_THAT(found.prepare, ElementsAre(HasSubstr(command)));
    EXPECT_THAT(found.dependencies, Contains("/.venv/"));
    EXPECT_THAT(found["test"].command, HasSubstr(".venv/bin/python -m pytest"));
    EXPECT_EQ(found.set_up.steps.size(), 1U);
  }
}

TEST(InitPython, DjangoRunsItsOwnTests) {
  EXPECT_THAT(Found(Files{{"requirements.txt", ""},
                          {"site/manage.py", "django"},
                          {"site/a/tests.py", "def test_a"}})["test"]
                  .command,
              EndsWith("site/manage.py test --noinput site"));
}

TEST(InitPython, AStyleCheckNeedsItsSettingsAndItsProgram) {
  const Files files = {{"pyproject.toml", "[tool.ruff]\n[tool.black]\n[tool.mypy]\n"},
                       {"a.py", ""}};
  const Found found(files, {"ruff", "mypy"});
  EXPECT_EQ(found.names, "lint");
  EXPECT_EQ(found["lint"].fix, "ruff check --fix .");
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("black")));
}

TEST(InitNative, CMakeTestsBehindAnOptionAndInASubfolder) {
  const Found found(Files{{"CMakeLists.txt", "option(A_FUZZ_TESTS x)\noption(A_BUILD_TESTS x OFF)"},
                          {"tests/CMakeLists.txt", "enable_testing()\nadd_test(a b)"},
                          {".clang-format", ""},
                          {"a.c", ""},
                          {"third_party/b.c", ""}},
                    {"clang-format"});
  EXPECT_THAT(found["build"].command, HasSubstr("-B build -DA_BUILD_TESTS=ON &&"));
  EXPECT_EQ(found["test"].junit, "build/tests/junit.xml");
  EXPECT_THAT(found["format"].fix,
              EndsWith("'*.c' ':!third_party/' ':!build/' | xargs -0 clang-format -i"));
}

TEST(InitNative, NoSourceIsIgnoredAndNoGoalIsTakenForAFolder) {
  const Found found(
      Files{{"Makefile", "test:\n\tset -o pipefail\nclean:\n\trm -rf test_* lib app\n"},
            {"test_a.sh", "x"},
            {"lib/a.lua", "x"},
            {"test/run.sh", "x"}});
  EXPECT_THAT(found.ignore, ElementsAre("/app"));
  EXPECT_EQ(found["test"].command, "make --eval=.PHONY:test test");
}

TEST(InitNative, NorIsWhatAGoalNeeds) {
  const auto command = [](const std::string& makefile) {
    return Found(Files{{"Makefile", makefile}, {"test/a", "x"}, {"unit/a", "x"}, {"vendor/a", "x"}})
        .checks.back()
        .command;
  };
  EXPECT_EQ(command(".PHONY: unit-test\ntest:\n\tx\n"), "make --eval=.PHONY:test test");
  EXPECT_EQ(command(".PHONY: test\ntest: unit vendor\nunit vendor:\n\tx\n"),
            "make --eval=.PHONY:unit test");
  EXPECT_EQ(command("build:\n\tgo build -o build/a\n"), "make --eval=.PHONY:build");
  EXPECT_EQ(command("all: build\n\tx build/a\nbuild:\n\tmkdir build\n"), "make");
}

TEST(InitPython, UnittestIsChosenOnlyIfItFindsEveryTest) {
  const auto command = [](const std::string& more) {
    return Found(Files{{"tests/test_a.py",
                        "class A(unittest.TestCase):\n  def test_a(self): pass\n" + more}})["test"]
        .command;
  };
  EXPECT_THAT(command(""), HasSubstr("unittest"));
  for (const char* more :
       {"def test_b(): pass", "class TestB:\n  pass", "class TestB(Base):\n  pass"})
    EXPECT_THAT(command(more), HasSubstr("pytest"));
}

TEST(InitNode, AScriptIsTurnedOnlyWhereThatIsSure) {
  const auto check = [](const std::string& members) {
    const Found found(Files{{"package.json", scripts(members)}});
    return found.checks.empty() ? detect::Check{} : found.checks[0];
  };
  EXPECT_EQ(check(R"("format": "cd web && prettier --check .")").fix, "");
  EXPECT_EQ(check(R"("lint": "x", "fix": "node migrate.js")").fix, "");
  EXPECT_EQ(check(R"("format": "prettier --write src # all")").command, "");
  EXPECT_EQ(check(R"("format": "prettier --write -- src")").command, "");
  EXPECT_THAT(
      Found(Files{{"package.json", scripts(R"("lint": "eslint . --fix && tsc", "test": "tap")")}})
          .notes,
      ElementsAre(HasSubstr("'lint'")));
}

TEST(InitNode, MembersTestsRunUnlessTheTopsRunThem) {
  const auto count = [](const std::string& test) {
    return Found(Files{{"package.json",
                        scripts(R"("test": ")" + test + '"', R"("workspaces": ["a"],)")},
                       {"test/a.test.js", "x"},
                       {"a/package.json", scripts(R"("test": "tap")")}})
        .checks.size();
  };
  for (const char* own :
       {"node t.js", "node a.js && node b.js", "mocha", "jest test/", "turbo run build && tap"})
    EXPECT_EQ(count(own), 2) << own;
  for (const char* all :
       {"npm test --workspaces", "pnpm -r test", "yarn workspaces foreach run test",
        "turbo run test", "tsc && jest --ci", "tsc && vitest run"})
    EXPECT_EQ(count(all), 1) << all;
}

TEST(InitNative, AProjectOfTestsCountsOnlyIfTheTopHasNone) {
  Files files = {{"CMakeLists.txt", "project(a)"},
                 {"test/CMakeLists.txt", "project(t)\nenable_testing()\nadd_test(a ../a)"}};
  EXPECT_THAT(Found(files)["build"].command, StartsWith("cmake -S test "));
  files["CMakeLists.txt"] += "\ninclude(CTest)\nadd_test(a a)";
  EXPECT_THAT(Found(files)["build"].command, StartsWith("cmake -S . "));
}

TEST(InitNative, WhatAMakefileMakesIsIgnored) {
  const Found found(
      Files{{"Makefile",
             "BIN = app\n$(BIN): a.o\n\t$(CC) -o $@ $^\ntest:\nclean:\n\trm -rf out src "
             "../x / * $(shell a b)\n"},
            {"src/a.c", "x"}});
  EXPECT_EQ(found.names, "build test");
  EXPECT_THAT(found.ignore, ElementsAre("*.o", "/app", "/out"));
  EXPECT_THAT(Found(Files{{"Makefile", "test: one\none: t/a.c\n\t$(CC) $< -o t/$@\n\t./t/$@\n"},
                          {"t/a.c", ""}})
                  .ignore,
              Contains("/t/one"));
  EXPECT_EQ(Found(Files{{"Makefile", "deploy:\ntest:\n"}}).names, "test");
}

TEST(InitLayouts, EachEcosystemHasItsTestCommand) {
  const std::vector<std::pair<Files, std::string>> cases = {
      {{{"Cargo.toml", "[workspace]"}, {"a/Cargo.toml", ""}, {"a/lib.rs", "#[test]"}},
       "cargo test --workspace --offline"},
      {{{"go.work", "use (\n ./a\n ./b\n)"},
        {"a/go.mod", ""},
        {"b/go.mod", ""},
        {"b/b_test.go", ""}},
       "./a/... ./b/..."},
      {{{"pom.xml", ""}, {"a/pom.xml", ""}, {"a/src/test/A.java", ""}}, "mvn --offline"},
      {{{"settings.gradle", ""}, {"a/src/test/A.kt", ""}}, "--no-build-cache cleanTest check"},
      {{{"A.sln", ""}, {"t/T.csproj", "xunit"}}, "dotnet test A.sln --no-build"},
      {{{"composer.json", R"("phpunit/phpunit": 1)"}, {"tests/A.php", ""}},
       "vendor/bin/phpunit --log-junit"},
      {{{"deno.json", "{}"}, {"a_test.ts", ""}}, "deno test --allow-all --junit-path"},
      {{{"mix.exs", R"({:a, "1"})"}, {"test/a_test.exs", ""}}, "mix test"},
      {{{"configure.ac", ""}, {"Makefile.am", "TESTS = a"}}, "make -C build check"},
      {{{"meson.build", "project('a')\ntest('a')"}}, "meson test"},
      {{{"Gemfile", ""}, {"spec/a_spec.rb", ""}}, "bundle exec rspec"}};
  for (const auto& [files, command] : cases) {
    const Found found(files);
    EXPECT_THAT(found.names, ::testing::MatchesRegex("(vet |build )?test"));
    EXPECT_THAT(found["test"].command, HasSubstr(command));
  }
}

TEST(InitLayouts, ProjectsBelowAFrontThatIsOnlyTooling) {
  const Found found(Files{{"Makefile", "up:\ntest:\n"},
                          {"package.json", scripts(R"("prepare": "husky")")},
                          {"backend/pytest.ini", ""},
                          {"backend/test_a.py", ""},
                          {"services/pay/go.mod", ""},
                          {"services/pay/a_test.go", ""},
                          {"examples/a/package.json", scripts(R"("test": "tap")")},
                          {".gitignore", "/old/"},
                          {"old/Cargo.toml", ""},
                          {"module/.git", ""},
                          {"module/Cargo.toml", ""}});
  EXPECT_EQ(found.names, "backend-test pay-vet pay-test");
  EXPECT_EQ(found["backend-test"].junit, "backend/.test-reports/pytest.xml");
}

TEST(InitLayouts, TestsAreTheLastToBeLeftOut) {
  Files files;
  for (char name = 'a'; name < 'k'; ++name)
    files[name + std::string("/package.json")] = scripts(R"("lint": "x", "test": "x")");
  const Found found(files);
  EXPECT_THAT(found.names, EndsWith("f-lint f-test g-test h-test i-test j-test"));
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("4 more")));
  EXPECT_EQ(found.set_up.prepare.size(), 2U);
}

TEST(InitLayouts, NamesStayText) {
  Files files;
  for (const std::string name : {"null", "a b", "été", "$(x)", "a\nb: c", "a'b", "-x", "[a]"})
    files[name + "/Cargo.toml"] = "";
  const Found found(files);
  EXPECT_THAT(found.prepare, ElementsAre(StartsWith("(cd 'a b' &&"), StartsWith("(cd null &&"),
                                         StartsWith("(cd 'été' &&")));
  EXPECT_EQ(found.loaded.checks.at(1).cwd, "null");
}

TEST(InitFile, NothingUnderAMatrixNameIsWrittenOverOrThrough) {
  for (const char* name : {"verigate.yml", "verigate.yaml", ".verigate.yml", ".verigate.yaml"}) {
    const Scratch top;
    write_file(top.path() / "Makefile", "all:\n");
    fs::create_symlink("elsewhere", top.path() / name);
    EXPECT_ANY_THROW(runner::init(top.path(), false, {}));
    fs::remove(top.path() / name);
    write_file(top.path() / name, "");
    EXPECT_ANY_THROW(runner::init(top.path(), true, {}));
    EXPECT_EQ(read_file(top.path() / name), "");
    EXPECT_EQ(std::distance(fs::directory_iterator(top.path()), {}), 2);
  }
}

}  // namespace
}  // namespace verigate::testing
