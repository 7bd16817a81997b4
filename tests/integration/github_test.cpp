#include <gmock/gmock.h>

#include "tests/support/clients.hpp"
#include "tests/support/team.hpp"

namespace verigate::testing {
namespace {

class Action : public ClientBench {
 protected:
  /// Runs the action with these inputs, then prints its outputs.
  [[nodiscard]] Ran act(const std::string& inputs, const std::string& later_steps = "") const {
    write(".github/workflows/w.yml", R"(on: push
jobs:
  j:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - {id: gate, uses: ./action, with: {)" +
                                         inputs + R"(}}
      - if: always()
        run: echo got ${{ steps.gate.outputs.result }} ${{ steps.gate.outputs.fingerprint }} $(basename '${{ steps.gate.outputs.junit }}')
)" + later_steps);
    return run_workflow("--no-cache-server");
  }

  [[nodiscard]] Ran run_workflow(const std::string& flags) const {
    commit("test -d action || { cp -r ../source action; rm -rf action/.git; }");
    return call_act(flags);
  }

  [[nodiscard]] Ran call_act(const std::string& flags, const std::string& before = "") const {
    return sh(before +
              "ACT_DISABLE_VERSION_CHECK=1 act -P ubuntu-latest=-self-hosted --action-offline-mode "
              "--container-daemon-socket - --cache-server-addr 127.0.0.1 --artifact-server-addr "
              "127.0.0.1 " +
              flags);
  }

  /// In place of actions/cache, which is not on npm: two thin actions around the client that is.
  void provide_cache_action() const {
    for (const std::string step : {"restore", "save"}) {
      write(
          "../cache/" + step + "/action.yml",
          "inputs: {path: {}, key: {}, restore-keys: {}}\nruns: {using: node20, main: main.js}\n");
      write("../cache/" + step + "/main.js", "const step = '" + step + R"(';
        const cache = require(')" BUILD_FOLDER R"(/tools/lib/node_modules/@actions/cache');
        const {INPUT_PATH: path, INPUT_KEY: key, 'INPUT_RESTORE-KEYS': others, GITHUB_OUTPUT} = process.env;
        if (step == 'save') cache.saveCache([path], key).then(() => console.log('saved the passes'));
        else cache.restoreCache([path], key, [others]).then(
            found => require('fs').appendFileSync(GITHUB_OUTPUT, `cache-matched-key=${found ?? ''}\n`));
      )");
    }
  }
};
FOR_THIS_USER(Action);

TEST_P(Action, PassesFailsAndCatchesAChange) {
  REQUIRE_PROGRAM("act");
  matrix("checks: {good: 'true', bad: 'false', edit: echo x >> a.txt}");
  const Ran passed = act("checks: good, key: " + std::string(32, 'k'),
                         "      - {uses: ./action, with: {mode: verify, checks: good, key: " +
                             std::string(32, 'k') + ", receipts: '.v*/receipt.json'}}\n");
  EXPECT_THAT(passed, AllOf(exits(0, "got passed " + ok("verigate fingerprint") + " junit.xml"),
                            exits(0, "ACCEPTED")));
  EXPECT_THAT(act("checks: 'good, bad'"), exits(1, "got failed"));
  EXPECT_THAT(act("checks: edit"), exits(1, "got invalid"));
  EXPECT_THAT(act("matrix: '$(touch $BENCH/ran)\"; touch $BENCH/ran #'"), exits(1, "got error"));
  EXPECT_FALSE(fs::exists(bench.path() / "ran"));
}

TEST_P(Action, NamesFlakyChecksAndAllowedFailures) {
  REQUIRE_PROGRAM("act");
  matrix(
      "checks: {late: {run: 'rmdir build || ! mkdir build', retries: 1}, soft: {run: 'false', "
      "allow-failure: true}}");
  EXPECT_THAT(
      act("quiet: true",
          "      - run: echo F=${{ steps.gate.outputs.flaky }} A=${{ "
          "steps.gate.outputs.allowed-failures }}\n"),
      AllOf(exits(0, "got passed"), exits(0, "| F=late A=soft"), Not(exits(0, "==> late"))));
}

TEST_P(Action, SetsUpAndChecksAMergeInACleanCheckout) {
  REQUIRE_PROGRAM("act");
  matrix(R"(setup: {s: {run: mkdir build && touch build/made, outputs: build}}
checks: {c: ls build/made theirs})");
  commit("git checkout -qb base; touch theirs");
  ok("git checkout -q main");
  EXPECT_THAT(act("setup: true, merge: base"), exits(0, "got passed"));
}

TEST_P(Action, CarriesPassesThroughTheCacheOfEachShard) {
  REQUIRE_PROGRAM("act");
  provide_cache_action();
  const std::string flags = bench.path() / "flags";
  matrix("checks:\n  a: {run: test ! -e " + flags + "/fail, inputs: a.txt, writable: " + flags +
         "}\n  b: {run: 'true', inputs: src}");
  write(".github/workflows/w.yml", R"(on: push
jobs:
  j:
    runs-on: ubuntu-latest
    strategy: {fail-fast: false, max-parallel: 1, matrix: {shard: [1, 2]}}
    steps:
      - uses: actions/checkout@v5
      - uses: ./action
        with: {cache: true, shard: '${{ matrix.shard }}/2', key: )" +
                                       std::string(32, 'k') + "}\n");
  const auto run = [&](const std::string& change) {
    ok(change + "; rm -rf ~/.local/state");
    return run_workflow("--local-repository actions/cache@v4=$BENCH/cache");
  };
  EXPECT_THAT(run("true"), AllOf(exits(0, "saved the passes"), Not(exits(0, "carry"))));
  EXPECT_THAT(run("true"),
              AllOf(exits(0, "carry  a"), exits(0, "carry  b"), Not(exits(0, "saved the"))));
  EXPECT_THAT(
      run("echo x >> a.txt; touch ../flags/fail"),
      AllOf(exits(1, "'a.txt' changed"), exits(1, "carry  b"), exits(1, "saved the passes")));
  EXPECT_THAT(run("rm ../flags/fail"), exits(0, "it failed when it last ran"));
}

TEST_P(Action, TheCacheNeedsAKeyAndAFolderOfItsOwn) {
  const auto prepare = [&](const std::string& inputs) {
    return sh(inputs +
              " GITHUB_WORKSPACE=$PWD GITHUB_OUTPUT=/dev/stdout GATE_SCOPE=s bash "
              "$BENCH/source/ci/github/cache.sh | cat");
  };
  EXPECT_THAT(prepare("GATE_CACHE=true GATE_HAS_KEY=true"), exits(0, "prefix=verigate-"));
  EXPECT_EQ(ok("git status --porcelain"), "");
  EXPECT_THAT(prepare("GATE_CACHE=true GATE_HAS_KEY=false").out,
              AllOf(HasSubstr("With no 'key'"), Not(HasSubstr("prefix="))));
  EXPECT_THAT(prepare("GATE_CACHE=yes").out, HasSubstr("must be true or false"));
  for (const char* planted : {"git add -f .verigate-cache",
                              "git reset -q; rm -r .verigate-cache; ln -s src .verigate-cache"}) {
    ok(planted);
    EXPECT_THAT(prepare("GATE_CACHE=true GATE_HAS_KEY=true").out,
                HasSubstr("needs .verigate-cache for itself"));
  }
}

TEST_P(Action, AcceptsASignOffOrSaysWhyItRuns) {
  REQUIRE_PROGRAM("act");
  write(".github/workflows/w.yml", R"(on: [pull_request, push]
jobs:
  j:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - {id: gate, uses: owner/verigate@v1, with: {mode: auto, max-age: '${{ vars.AGE }}'}}
      - run: echo got ${{ steps.gate.outputs.result }} by=${{ steps.gate.outputs.signer }}. ${{ steps.gate.outputs.signed-at }}
      - run: echo cases=$(grep -c '<testcase' '${{ steps.gate.outputs.junit }}')
)");
  ok(kTeam);
  write("../event.json",
        R"({"number": 1, "pull_request": {"base": {"ref": "main"}, "head": {"ref": "change"}}})");
  const auto job = [&](const std::string& event, const std::string& age) {
    return call_act(event + " -e ../event.json --no-cache-server --var AGE=" + age +
                        " --local-repository owner/verigate@v1=$BENCH/source",
                    "cd ../ci; XDG_STATE_HOME=$BENCH/ci-state ");
  };
  const auto accepted = AllOf(exits(0, "| got accepted by=laptop. 2"), exits(0, "| cases=2"),
                              exits(0, "## verigate: accepted"), Not(exits(0, "==> a")));
  ok(pull_request("signed", "git push -q origin change"));
  EXPECT_THAT(job("pull_request", "1d"), accepted);
  for (const Doubt& doubt : kDoubts) {
    ok(pull_request(doubt.name, doubt.script));
    const Ran ran = job("pull_request", doubt.max_age);
    EXPECT_THAT(ran, AllOf(exits(0, "| got passed by=."), exits(0, "| cases=2"))) << doubt.name;
    EXPECT_THAT(ran.out,
                ContainsRegex(std::string("## verigate: no sign-off stands.*") + doubt.reason));
  }

  // The job's `origin` stands for a fork here, whose main branch lists a signer that ours does not.
  ok(pull_request("forked", "git push -q origin change"));
  write(
      "../event.json",
      R"({"number": 1, "pull_request": {"head": {"repo": {"id": 2}}, "base": {"ref": "main", "repo": {"id": 1}, "sha": ")" +
          ok("git rev-parse start~1") + R"("}}})");
  EXPECT_THAT(job("pull_request", "1d"),
              AllOf(exits(0, "| got passed"), exits(0, "no verigate.yml in")));

  ok(std::string(kTeamwork) + "begin pushed; git push -q origin change:main; check_out main");
  write("../event.json",
        R"({"ref": "refs/heads/main", "repository": {"default_branch": "main"}, "before": ")" +
            ok("git rev-parse start") + R"("})");
  EXPECT_THAT(job("push", "1d"), accepted);
}

TEST_P(Action, NamesTheBasesByTheEvent) {
  const auto words = [&](const std::string& inputs) {
    return ok("GATE_MODE=auto GATE_DEFAULT_BRANCH=main GATE_BEFORE=abc GATE_PROGRAM=echo " +
              inputs + " bash ../source/ci/github/run.sh");
  };
  EXPECT_EQ(words("GATE_TARGET=next GATE_MATRIX_FROM=v1"), "auto --matrix-from v1 --base next");
  EXPECT_EQ(words("GATE_PUSHED=refs/heads/mine"), "auto --base main");
  EXPECT_EQ(words("GATE_PUSHED=refs/heads/main"), "auto --base main --base abc");
  EXPECT_EQ(words("GATE_MODE=verify GATE_MAX_AGE=7d"), "verify --max-age 7d");
}

TEST_P(Action, PassesOnTheChoiceOfFiles) {
  const auto words = [&](const std::string& inputs) {
    return sh(inputs + " GATE_PROGRAM=echo bash ../source/ci/github/run.sh");
  };
  EXPECT_EQ(words("GATE_CLEAN=true GATE_SETUP=True GATE_COMMIT=v1").out,
            "run --clean --setup --commit v1\n");
  EXPECT_EQ(words("GATE_CLEAN=false GATE_STAGED=true").out, "run --staged\n");
  EXPECT_EQ(words("GATE_MODE=verify GATE_CLEAN=true GATE_SETUP=true").out, "verify --clean\n");
  EXPECT_THAT(words("GATE_COMMIT=v1"), exits(0, "only with 'clean: true'.\nrun\n"));
  EXPECT_THAT(words("GATE_MODE=verify GATE_CLEAN=yes"), exits(2, "must be true or false"));
}

TEST_P(Action, FetchesAnArchiveByItsChecksum) {
  REQUIRE_PROGRAM("act");
  matrix("checks: {good: 'true'}");
  const std::string url = "archive-url: 'file://" +
                          ok("rm ../bin/verigate; ls $DIST/*-$(uname -m).tar.gz") +
                          "', archive-sha256: ";
  EXPECT_THAT(act(url + std::string(64, 'a')), exits(1, "does not have the checksum"));
  EXPECT_THAT(act(url + ok("sha256sum $DIST/*-$(uname -m).tar.gz | cut -c-64")),
              exits(0, "got passed"));
}

TEST_P(Action, BuildsACloneOnceAndRunsIt) {
  matrix("checks: {good: 'true'}");
  // Compiling it all again would take minutes, so this hands over the objects of our own build.
  write("../launcher", R"(for word; do [ "$last" = -o ] && object=$word; last=$word; done
                          cp "$BUILT/$object" "$object" 2>/dev/null || "$@")");
  launch.env.insert(
      {{"RUNNER_TOOL_CACHE", bench.path() / "cache"},
       {"GITHUB_OUTPUT", bench.path() / "output"},
       {"GITHUB_PATH", bench.path() / "path"},
       {"BUILT", BUILD_FOLDER},
       {"CMAKE_CXX_COMPILER_LAUNCHER", "sh;" + (bench.path() / "launcher").native()}});
  const std::string install = "bash ../source/ci/github/install.sh";
  EXPECT_THAT(sh("rm ../bin/verigate; " + install), exits(0, "Building verigate"));
  EXPECT_EQ(ok(install), "");
  EXPECT_THAT(
      sh(". ../output; GATE_PROGRAM=$program bash ../source/ci/github/run.sh; $program verify"),
      exits(0, "ACCEPTED"));
}

TEST_P(Action, TheWorkflowsAreWellFormed) {
  REQUIRE_PROGRAM("actionlint");
  EXPECT_THAT(sh("cd ../source; actionlint .github/workflows/*.yml examples/ci/github*.yml"),
              exits(0));
}

}  // namespace
}  // namespace verigate::testing
