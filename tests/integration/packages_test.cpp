#include <gmock/gmock.h>

#include "tests/support/clients.hpp"

namespace verigate::testing {
namespace {

class Packages : public ClientBench {
 protected:
  void SetUp() override {
    ClientBench::SetUp();
    if (!IsSkipped()) matrix("checks: {c: grep one a.txt}");
  }

  void expect_complete(const std::string& prefix) const {
    EXPECT_THAT(sh(prefix + "/bin/verigate run && " + prefix + "/bin/verigate verify"),
                exits(0, "ACCEPTED"));
    EXPECT_THAT(sh("groff -man -Tascii -ww -P-cbou " + prefix + "/share/man/man1/verigate.1"),
                AllOf(exits(0, "--matrix-from REV"), Not(exits(0, "warning"))));
    EXPECT_EQ(ok(". " + prefix +
                 "/share/bash-completion/completions/verigate; COMP_WORDS=(verigate run --fail); "
                 "COMP_CWORD=2; _verigate; echo $COMPREPLY"),
              "--fail-fast");
    EXPECT_EQ(ok(". " + prefix + R"(/share/bash-completion/completions/verigate
                 ask() { COMP_WORDS=(verigate "$@"); COMP_CWORD=$#; _verigate; echo "${COMPREPLY[@]}"; }
                 ask ho; ask hook un; ask hook install pre; ask hook stop --matrix)"),
              "hook\nuninstall\npre-commit pre-push\n--matrix-from");
    ok("zsh -n " + prefix + "/share/zsh/vendor-completions/_verigate");
  }
};
FOR_THIS_USER(Packages);

TEST_P(Packages, CMakeInstall) {
  ok("cmake --install " BUILD_FOLDER " --prefix ../prefix");
  expect_complete("../prefix");
}

TEST_P(Packages, TheDebAndTheTarball) {
  ok("dpkg-deb -x $DIST/*.deb ../deb; mkdir '../any where'; tar -xf $DIST/*-$(uname -m).tar.gz -C "
     "'../any "
     "where' --strip-components=1");
  expect_complete("../deb/usr");
  expect_complete("'../any where'");
}

TEST_P(Packages, BothWorkInABareSystem) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  REQUIRE_PROGRAM("debootstrap");
  for (const auto& [name, value] : sandbox::current_environment()) {
    if (name.ends_with("_proxy") || name.ends_with("_PROXY")) launch.env[name] = value;
  }
  ok(R"(. /etc/os-release; mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $VERSION_CODENAME" | sed -n 1p)
        debootstrap --variant=minbase $VERSION_CODENAME ../root $mirror
        cp -a . ../root/srv/repo; cp $DIST/*.deb ../root/srv/v.deb; tar -xf $DIST/*-$(uname -m).tar.gz -C ../root/opt --strip-components=1)");
  const std::string within =
      "bwrap --bind ../root / --dev /dev --bind /proc /proc --setenv HOME /root --chdir /srv/repo "
      "sh -ec ";
  EXPECT_THAT(
      sh(within +
         "'! command -v git; /opt/bin/verigate run; /opt/bin/verigate verify --commit HEAD'"),
      exits(0, "ACCEPTED"));
  EXPECT_THAT(sh("chroot ../root sh -ec 'rm -r /opt/*; apt-get update -qq; apt-get install -qqy "
                 "--no-install-recommends /srv/v.deb'; " +
                 within + "'verigate run; verigate verify'"),
              exits(0, "ACCEPTED"));
}

}  // namespace
}  // namespace verigate::testing
