#include <gmock/gmock.h>

#include "tests/integration/releases.hpp"

namespace verigate::testing {
namespace {

class Publishable : public ReleaseBench {};
FOR_THIS_USER(Publishable);

TEST_P(Publishable, IsDeterministicAndSumsEveryFile) {
  ok("echo arm > $RELEASE/verigate-$VERSION-linux-aarch64; echo notices > $RELEASE/NOTICES.txt");
  publish();
  ok("cp -r $RELEASE ../first; mv ../source ../old; cp -r ../old ../source");
  publish("$RELEASES/");
  ok("diff -r ../first $RELEASE; cd $RELEASE; sha256sum --check --strict SHA256SUMS");
  EXPECT_EQ(ok("cut -c67- $RELEASE/SHA256SUMS"), ok("LC_ALL=C ls $RELEASE | grep -vx SHA256SUMS"));
  for (const std::string file : {"install.sh", "verigate.gitlab-ci.yml"}) {
    EXPECT_THAT(ok("cat $RELEASE/" + file),
                AllOf(HasSubstr("aarch64=" + ok("echo arm | sha256sum | cut -c-64")),
                      HasSubstr(ok("sha256sum $PROGRAM | cut -c-64"))));
  }
}

TEST_P(Publishable, TheSourceDigestFollowsWhatMakesTheProgram) {
  const auto digest_after = [&](const std::string& change) {
    return ok("cd ../source; " + change + "; ci/source-digest.sh .");
  };
  std::string last = ok("cat $RELEASE/SOURCE-SHA256");
  EXPECT_EQ(digest_after("echo words > README.md; chmod +x Makefile"), last);
  for (const char* change :
       {"echo >> sandbox/CMakeLists.txt", "echo >> Makefile", "touch runner/a.cpp",
        "mv runner/a.cpp runner/b.cpp", "ln -s ../README.md runner/c.cpp"}) {
    const std::string next = digest_after(change);
    EXPECT_NE(next, last) << change;
    last = next;
  }
}

TEST_P(Publishable, RefusesWhatWouldMakeABrokenRelease) {
  const std::string script = " ci/release/publishable.sh $RELEASE ";
  EXPECT_THAT(sh("cd ../source;" + script + "99.0"), exits(2, "not 99.0"));
  EXPECT_THAT(sh("cd ../source; VERIGATE_RELEASES=\"$RELEASES/it's\"" + script + "$VERSION"),
              exits(2, "only letters"));
  EXPECT_THAT(sh("rm $PROGRAM; cd ../source;" + script + "$VERSION"), exits(2, "has no verigate-"));
}

TEST_P(Publishable, TheCommittedTemplateHasTodaysInstallerAndVersion) {
  EXPECT_THAT(sh("cd ../source; ci/stamp.sh template | diff ci/gitlab/verigate.yml -"), exits(0))
      << "run ci/stamp.sh";
}

TEST_P(Publishable, TheWorkflowRefusesAnotherTag) {
  const std::string step =
      ok(R"(/usr/bin/python3 -c "import yaml
print(yaml.safe_load(open(')" SOURCE_FOLDER
         R"(/.github/workflows/release.yml'))['jobs']['tag']['steps'][-1]['run']) ")");
  EXPECT_THAT(sh("cd ../source; GITHUB_REF_NAME=v$VERSION\n" + step), exits(0));
  EXPECT_THAT(sh("cd ../source; GITHUB_REF_NAME=v$VERSION-rc1\n" + step), exits(1, "must be v"));
}

}  // namespace
}  // namespace verigate::testing
