#include <gmock/gmock.h>

#include "tests/support/clients.hpp"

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
    commit("test -d action || { cp -r ../source action; rm -rf action/.git; }");
    return sh(
        "ACT_DISABLE_VERSION_CHECK=1 act -P ubuntu-latest=-self-hosted --action-offline-mode "
        "--no-cache-server "
        "--container-daemon-socket - --cache-server-addr 127.0.0.1 --artifact-server-addr "
        "127.0.0.1");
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

TEST_P(Action, SetsUpAndChecksAMergeInACleanCheckout) {
  REQUIRE_PROGRAM("act");
  matrix(R"(setup: {s: {run: mkdir build && touch build/made, outputs: build}}
checks: {c: ls build/made theirs})");
  commit("git checkout -qb base; touch theirs");
  ok("git checkout -q main");
  EXPECT_THAT(act("setup: true, merge: base"), exits(0, "got passed"));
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
  const std::string url =
      "archive-url: 'file://" + ok("rm ../bin/verigate; ls $DIST/*.tar.gz") + "', archive-sha256: ";
  EXPECT_THAT(act(url + std::string(64, 'a')), exits(1, "does not have the checksum"));
  EXPECT_THAT(act(url + ok("sha256sum $DIST/*.tar.gz | cut -c-64")), exits(0, "got passed"));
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
