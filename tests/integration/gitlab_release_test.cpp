#include <gmock/gmock.h>

#include "tests/integration/releases.hpp"

namespace verigate::testing {
namespace {

class TemplateRelease : public ReleaseBench {
 protected:
  void SetUp() override {
    ReleaseBench::SetUp();
    if (IsSkipped()) return;
    fake_make();
    ok("mkdir ../tmp; echo .gitlab-ci-local >> .gitignore");
    launch.env["TMPDIR"] = bench.path() / "tmp";
    matrix("checks: {c: {run: cat a.txt, inputs: a.txt}}");
  }

  [[nodiscard]] Ran gitlab(const std::string& include) const {
    commit("echo \"include: [" + include + "]\" > .gitlab-ci.yml");
    return sh("PATH=" BUILD_FOLDER
              "/tools/bin:$PATH gitlab-ci-local --shell-isolation --no-color --variable "
              "VERIGATE_KEY=" +
              std::string(32, 'k'));
  }

  /// Runs the released template's script as a runner would, with its default inputs.
  [[nodiscard]] Ran job(const std::string& variables = "") const {
    write("../job.py", R"(import re, shlex, sys, yaml
head, body = open(sys.argv[1]).read().split('\n---\n')
inputs = yaml.safe_load(head)['spec']['inputs']
job = yaml.safe_load(re.sub(r'\$\[\[ inputs.([\w-]+) ]]', lambda m: str(inputs[m[1]]['default']).lower(), body))['verigate']
for name, value in job['variables'].items(): print(f'export {name}={shlex.quote(value or "")}')
print(*job['script'])
)");
    return sh("/usr/bin/python3 ../job.py $RELEASE/verigate.gitlab-ci.yml > ../job.sh; " +
              variables + " sh -e ../job.sh");
  }
};
FOR_THIS_USER(TemplateRelease);

class TemplateForEachUser : public TemplateRelease {};
FOR_BOTH_USERS(TemplateForEachUser);

TEST_P(TemplateRelease, TheReleasedTemplateDownloadsAndPassesStillCarry) {
  if (!fs::exists(BUILD_FOLDER "/tools/bin/gitlab-ci-local")) REQUIRE_PROGRAM("gitlab-ci-local");
  const std::string include =
      "{remote: '$RELEASES/download/v$VERSION/verigate.gitlab-ci.yml', inputs: {cache: true}}";
  EXPECT_THAT(gitlab(include), AllOf(exits(0, "Installed verigate"), exits(0, "PASSED")));
  EXPECT_EQ(record().fingerprint.hex(), fingerprint_by_git());
  EXPECT_THAT(gitlab(include), exits(0, "carry  c"));
  ok(kReplaceProgram);
  EXPECT_THAT(gitlab(include), exits(1, "wrong checksum"));
  EXPECT_EQ(ok("ls .. | grep -xE 'made|ran' || true"), "");
}

TEST_P(TemplateRelease, TheRepositorysTemplateNeedsTheAddress) {
  if (!fs::exists(BUILD_FOLDER "/tools/bin/gitlab-ci-local")) REQUIRE_PROGRAM("gitlab-ci-local");
  ok("cp ../source/ci/gitlab/verigate.yml template.yml");
  EXPECT_THAT(gitlab("{local: template.yml, inputs: {releases: '$RELEASES'}}"), exits(0, "PASSED"));
  ok("cp template.yml $RELEASE/verigate.gitlab-ci.yml; rm $RELEASE/SHA256SUMS");
  EXPECT_THAT(job(), exits(2, "or set the input 'releases'."));
  EXPECT_THAT(job("VERIGATE_RELEASES=$RELEASES"), exits(2, "There is no checksum"));
  EXPECT_FALSE(was_built());
}

TEST_P(TemplateForEachUser, ABareImageWillDoAndTheWorkspaceStaysAsItWas) {
  REQUIRE_PROGRAM("busybox");
  matrix("checks: {c: cat a.txt}");
  const std::string bare = only("busybox");
  const std::string fingerprint = fingerprint_by_git();
  EXPECT_THAT(job(bare), exits(0, "PASSED"));
  EXPECT_EQ(record().fingerprint.hex(), fingerprint);
  EXPECT_EQ(ok("ls -A ../tmp"), "");
  EXPECT_THAT(job("TMPDIR=$PWD/src " + bare), AllOf(exits(0, "PASSED"), Not(exits(0, "/src/"))));
  write("../noexec", R"(mount -t tmpfs -o noexec none "$TMPDIR" && exec env "$@")");
  EXPECT_THAT(job("unshare -Urm sh ../noexec " + bare),
              AllOf(exits(0, "PASSED"), Not(exits(0, launch.env["TMPDIR"]))));
  ok("touch $PROGRAM.cut");
  EXPECT_THAT(job(bare), exits(2, "Nothing was installed"));
  ok("rm $PROGRAM");
  EXPECT_THAT(job(bare), exits(2, "needs git and make"));
}

TEST_P(TemplateRelease, TheGatesStatusIsTheJobs) {
  matrix("checks: {c: echo more >> a.txt}");
  EXPECT_THAT(job(), exits(3, "Installed verigate"));
  EXPECT_FALSE(was_built());
}

TEST_P(TemplateRelease, WithNoProgramItBuildsTheSourceThatWasReleased) {
  publish("file://$BENCH/site/owner/verigate/releases");
  ok("rm $PROGRAM");
  EXPECT_THAT(job(), exits(2, "source could not be fetched"));
  const std::string tag =
      "export GIT_DIR=$BENCH/site/owner/verigate/.git GIT_WORK_TREE=$BENCH/source; git init -q; "
      "git add -A; git commit -qm all; git tag -f v$VERSION";
  ok(tag);
  EXPECT_THAT(job(), AllOf(exits(0, "from source"), exits(0, "PASSED")));
  ok("rm ../made; echo >> ../source/Makefile; " + tag);
  EXPECT_THAT(job(), exits(2, "is not the source that"));
  EXPECT_FALSE(was_built());
}

}  // namespace
}  // namespace verigate::testing
