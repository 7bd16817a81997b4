#include <gmock/gmock.h>

#include "tests/support/clients.hpp"

namespace verigate::testing {
namespace {

/// ../root holds the released program as /verigate, and the repository as /repo.
class StaticProgram : public ClientBench {
 protected:
  void SetUp() override {
    ClientBench::SetUp();
    if (IsSkipped()) return;
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
  }

  void fill_root() const {
    ok("mkdir -p ../root/{dev,proc,tmp,home}; cp -a . ../root/repo; "
       "cp $DIST/verigate-*-linux-$(uname -m) ../root/verigate");
  }

  static constexpr const char* kInRoot =
      "bwrap --bind ../root / --dev /dev --bind /proc /proc --chdir /repo --setenv HOME /home ";
};
FOR_THIS_USER(StaticProgram);

TEST_P(StaticProgram, NeedsNoOtherFile) {
  matrix("checks: {c: [/verigate, --version]}");
  fill_root();
  const std::string program = std::string(kInRoot) + "/verigate ";
  for (const char* arguments : {"run", "run --sandbox landlock"})
    EXPECT_THAT(sh(program + arguments), exits(0, "PASSED")) << arguments;
  EXPECT_THAT(sh(program + "verify --commit HEAD"), exits(0, "ACCEPTED"));
  EXPECT_THAT(sh(program + "keygen --ed25519"), exits(0, "PRIVATE KEY"));
  EXPECT_THAT(sh(program + "probe"), exits(0));
}

/// Debian 11 has glibc 2.31, and modules for names that the program's own could not load.
TEST_P(StaticProgram, LooksUpHostsAndUsersBesideAnOldCLibrary) {
  REQUIRE_PROGRAM("mmdebstrap");
  for (const auto& [name, value] : sandbox::current_environment()) {
    if (name.ends_with("_proxy") || name.ends_with("_PROXY")) launch.env[name] = value;
  }
  ok(R"(. $SOURCE/ci/debian.sh
        sources_for bullseye | sed -n 1p | mmdebstrap --quiet --variant=extract bullseye ../root - \
          --include=bash,coreutils,grep,util-linux,libc-bin,libnss-extrausers,libnss-myhostname)");
  matrix(R"(profile: filtered
approve: true
network: {allow: [listed.test, served.test], allow-private: 127.0.0.2/32}
checks:
  hosts: |
    for host in listed.test served.test; do
      exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}
      printf 'GET http://%s:8000/file HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n' $host >&3
      grep -m1 'the file' <&3
    done
  user: grep '^remote:x:4242:4242:' /etc/passwd
)");
  fill_root();
  write("../site/file", "the file\n");
  write("../root/etc/nsswitch.conf",
        "passwd: extrausers files\ngroup: extrausers files\nhosts: myhostname files dns\n");
  write("../root/etc/hosts", "127.0.0.2 listed.test\n");
  write("../root/etc/resolv.conf", "nameserver 127.0.0.2\n");
  write("../root/etc/passwd", "root:x:0:0::/root:/bin/bash\n");
  write("../root/var/lib/extrausers/passwd", "remote:x:4242:4242::/home:/bin/bash\n");
  ok("chown -R 4242:4242 ../root/{repo,home}; chmod 1777 ../root/tmp; chmod -R a+rX "
     "../root/{etc,var}");
  const std::string run = std::string("python3 $SOURCE/tests/support/servers.py $BENCH/site ") +
                          kInRoot + "setpriv --reuid=4242 --regid=4242 --clear-groups ";
  const auto apart = [&](const std::string& command) {
    return sh("unshare -n sh -ec " + quote("ip link set lo up; exec " + run + command));
  };
  EXPECT_THAT(apart("/verigate run"), AllOf(exits(0, "the file\nthe file"), exits(0, "remote:x")));
  ok("cp " BUILD_FOLDER "/verigate ../root/shared");
  EXPECT_NE(apart("/shared --version").status, 0);
}

TEST_P(StaticProgram, ItsNoticesCoverEveryLibraryAndOfferTheSource) {
  const std::string notices = ok("cat $DIST/NOTICES.txt");
  for (const char* name :
       {"glibc", "gcc-12", "libseccomp", "libgit2", "openssl", "poco", "re2", "expat", "yaml-cpp",
        "cli11", "pcre2", "pcre3", "zlib", "mbedtls", "http-parser"})
    EXPECT_THAT(notices, HasSubstr("\n======== " + std::string(name) + " ")) << name;
  EXPECT_THAT(notices, AllOf(HasSubstr("OFFER OF SOURCE"), HasSubstr("Version 2.1, February 1999"),
                             HasSubstr("Version 2.0, January 2004")));
  ok("cd $DIST; sha256sum --check --strict SHA256SUMS; "
     "tar -xOf *-$(uname -m).tar.gz --wildcards '*/NOTICES.txt' | cmp - NOTICES.txt");
}

}  // namespace
}  // namespace verigate::testing
