#include <gmock/gmock.h>

#include "tests/integration/releases.hpp"

namespace verigate::testing {
namespace {

class ActionRelease : public ReleaseBench {
 protected:
  void SetUp() override {
    ReleaseBench::SetUp();
    if (IsSkipped()) return;
    launch.env["PATH"] += ":" BUILD_FOLDER "/tools/bin";
    fake_make();
  }

  /// The action's first step alone, on a new runner unless `fresh` is false.
  [[nodiscard]] Ran install(const std::string& variables = "", bool fresh = true) const {
    if (fresh) ok("rm -rf ../cache ../made ../output");
    return sh(
        "RUNNER_TOOL_CACHE=$BENCH/cache GITHUB_OUTPUT=$BENCH/output GITHUB_PATH=$BENCH/path "
        "GATE_REPOSITORY=owner/verigate GATE_SERVER=" +
        server->address() + " " + variables + " bash ../source/ci/github/install.sh");
  }

  void expect_refusal(const std::string& reason) const {
    EXPECT_THAT(install(), AllOf(exits(2, "::error title=verigate::"), exits(2, reason)));
    EXPECT_EQ(ok("ls -A ../cache/verigate; ls .. | grep -xE 'made|ran|output' || true"), "");
  }

  void expect_build(const std::string& reason, const std::string& variables = "") const {
    EXPECT_THAT(install(variables), AllOf(exits(0, reason), exits(0, "Building verigate")));
    EXPECT_TRUE(was_built());
    EXPECT_THAT(sh(". ../output; $program --version"), exits(0, "verigate"));
  }
};
FOR_THIS_USER(ActionRelease);

TEST_P(ActionRelease, UnderActItNeedsNoInput) {
  REQUIRE_PROGRAM("act");
  const std::string pin = "owner/verigate@" + std::string(40, 'a');
  write(".github/workflows/w.yml", R"(on: push
jobs:
  j:
    runs-on: ubuntu-latest
    steps: [{uses: actions/checkout@v5}, {uses: )" +
                                       pin + "}]\n");
  matrix("checks: {good: 'true'}");
  const std::string act =
      "rm -rf ~/.cache; ACT_DISABLE_VERSION_CHECK=1 act -P ubuntu-latest=-self-hosted "
      "--action-offline-mode --container-daemon-socket - --no-cache-server --artifact-server-addr "
      "127.0.0.1 --env GITHUB_SERVER_URL=" +
      server->address() + " --local-repository " + pin + "=$BENCH/source";
  EXPECT_THAT(sh(act), AllOf(exits(0, "Downloaded verigate"), exits(0, "1 of 1 check passed")));
  EXPECT_THAT(sh(kReplaceProgram + act), exits(1, "wrong checksum"));
  EXPECT_FALSE(was_built());
  EXPECT_THAT(sh("rm -r $RELEASE; " + act),
              AllOf(exits(0, "No release"), exits(0, "1 of 1 check passed")));
  EXPECT_TRUE(was_built());
}

TEST_P(ActionRelease, ADownloadIsKeptForTheRunnerAndReplacedIfItBreaks) {
  EXPECT_THAT(install(), exits(0, "Downloaded"));
  const std::string before = server->requests();
  EXPECT_THAT(install("", false), AllOf(exits(0), Not(exits(0, "Downloaded"))));
  EXPECT_EQ(server->requests(), before);
  ok(". ../output; echo 'exit 127' > $program");
  EXPECT_THAT(install("", false), exits(0, "Downloaded"));
  ok(". ../output; cmp $program $PROGRAM; grep -qx ${program%/*} ../path");
  EXPECT_FALSE(was_built());
}

TEST_P(ActionRelease, AChecksumWithoutItsArchiveDownloadsNothing) {
  const std::string before = server->requests();
  expect_build("'archive-sha256' needs 'archive-url'",
               "GATE_ARCHIVE_SHA256=" + std::string(64, '0'));
  EXPECT_EQ(server->requests(), before);
}

TEST_P(ActionRelease, AnUnsoundReleaseIsRefusedAndNothingIsBuilt) {
  ok("touch $PROGRAM.cut");
  expect_refusal("broke off");
  ok(std::string(kReplaceProgram) + "rm $PROGRAM.cut");
  expect_refusal("wrong checksum");
  ok("rm $RELEASE/SHA256SUMS");
  expect_refusal("no checksum");
}

TEST_P(ActionRelease, WithNoReleaseOfThisSourceItBuilds) {
  expect_build("No release", "GATE_REPOSITORY=fork/verigate");
  expect_build("", "GATE_REPOSITORY=");
  // The cache has the release by now, which a later commit must not be given.
  EXPECT_THAT(install(), exits(0, "Downloaded"));
  ok("echo >> ../source/runner/cli/main.cpp");
  EXPECT_THAT(install("", false), exits(0, "built from other source"));
  EXPECT_TRUE(was_built());
  const std::string gone = "GATE_SERVER=" + server->address();
  server.emplace(bench.path());
  expect_build("could not be fetched", gone);
}

TEST_P(ActionRelease, FindsItsReleaseFromInsideAnotherActionOrOnAMirror) {
  EXPECT_THAT(install("GATE_REPOSITORY=outer/action RUNNER_TEMP=/w/_temp "
                      "GITHUB_ACTION_PATH=/w/_actions/owner/verigate/release/v1"),
              exits(0, "Downloaded"));
  EXPECT_THAT(install("GATE_REPOSITORY=fork/verigate VERIGATE_RELEASES=$RELEASES"),
              exits(0, "Downloaded"));
}

}  // namespace
}  // namespace verigate::testing
