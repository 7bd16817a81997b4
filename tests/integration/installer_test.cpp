#include <gmock/gmock.h>

#include "tests/integration/releases.hpp"

namespace verigate::testing {
namespace {

/// As it was released, with checksums, and as it is in the repository, which reads SHA256SUMS.
constexpr const char* kStamped = "sh $RELEASE/install.sh --dir ../to ";
constexpr const char* kPlain =
    "sh ../source/install.sh --dir ../to --version $VERSION --releases $RELEASES ";

class Installer : public ReleaseBench {
 protected:
  void SetUp() override {
    ReleaseBench::SetUp();
    if (IsSkipped()) return;
    REQUIRE_PROGRAM("busybox");
    ok("mkdir ../to; echo old > ../to/verigate");
  }

  void expect_untouched() const {
    EXPECT_EQ(ok("ls -A ../to; head -c 9 ../to/verigate"), "verigate\nold");
    EXPECT_FALSE(fs::exists(bench.path() / "ran"));
  }

  void expect_installed() const {
    EXPECT_EQ(ok("cmp $PROGRAM ../to/verigate; stat -c %a ../to/verigate; ls -A ../to"),
              "755\nverigate");
    ok("echo old > ../to/verigate");
  }
};
FOR_THIS_USER(Installer);

class InstallerForEachUser : public Installer {};
FOR_BOTH_USERS(InstallerForEachUser);

TEST_P(InstallerForEachUser, APipedScriptInstallsAProgramThatWorks) {
  const std::string folder = GetParam() == User::kRoot ? "/usr/local/bin" : ok("echo ~/.local/bin");
  // This /usr/local/bin is a scratch folder.
  const Ran ran = sh(R"(mkdir ../local; curl -fsSL $RELEASES/download/v$VERSION/install.sh |
                        bwrap --dev-bind / / --bind ../local /usr/local/bin sh)");
  EXPECT_THAT(ran, exits(0, " as " + folder + "/verigate\n"));
  EXPECT_EQ(ran.err.find("is not on PATH") != std::string::npos, GetParam() != User::kRoot);
  EXPECT_THAT(sh("PATH=$BENCH/local:~/.local/bin:$PATH; verigate run --check c true"),
              exits(0, "PASSED"));
}

TEST_P(InstallerForEachUser, EachDownloaderFetchesAndFailsClosed) {
  // Each with the name by which the server knows it.
  for (const auto& [program, agent] : {std::pair{"curl", "curl/"},
                                       {"wget", "Wget/"},
                                       {"busybox", "Wget\n"},
                                       {"python3", "Python-urllib/"},
                                       {"node", "node|undici"},
                                       {"apt-get", "APT-HTTP"}}) {
    SCOPED_TRACE(program);
    const std::string install = only(program) + kPlain;
    EXPECT_THAT(sh(install + "--version 99.0"), exits(3, "404"));
    EXPECT_THAT(sh("touch $PROGRAM.cut; " + install), exits(1, "Nothing was installed"));
    expect_untouched();
    EXPECT_THAT(sh("rm $PROGRAM.cut; " + install), exits(0, "Installed"));
    expect_installed();
    EXPECT_THAT(server->requests(), ContainsRegex(agent));
  }
}

TEST_P(Installer, AWrongOrMissingChecksumIsRefused) {
  const std::string sums = "$RELEASE/SHA256SUMS";
  ok("cp " + sums + " ../sums; truncate -s 1000 $PROGRAM");
  EXPECT_THAT(sh(kStamped), exits(1, "wrong checksum"));
  EXPECT_THAT(sh(std::string(kReplaceProgram) + kPlain), exits(1, "wrong checksum"));
  EXPECT_THAT(sh("sed -i /linux/d " + sums + "; " + kPlain), exits(1, "no checksum for"));
  EXPECT_THAT(sh("cat ../sums ../sums > " + sums + "; " + kPlain), exits(1, "more than one"));
  EXPECT_THAT(sh("rm " + sums + "; " + kPlain), exits(1, "There is no checksum"));
  expect_untouched();
}

TEST_P(Installer, AStampedChecksumOutranksTheServers) {
  const std::string original = ok("sha256sum $PROGRAM | cut -c-64");
  ok(std::string(kReplaceProgram) + "cd $RELEASE; sha256sum verigate-* > SHA256SUMS");
  EXPECT_THAT(sh(kStamped), exits(1, "wrong checksum"));
  EXPECT_THAT(sh(kPlain + ("--sha256=" + original)), exits(1, "wrong checksum"));
  expect_untouched();
  EXPECT_THAT(sh(kPlain), exits(0));
}

TEST_P(Installer, TakesAnotherVersionFromAMirror) {
  ok(R"sh(mkdir -p ../site/mirror/download/v9.1; cd ../site/mirror/download/v9.1
          printf '#!/bin/sh\necho verigate 9.1\n' > verigate-9.1-linux-$(uname -m); sha256sum -b * > SHA256SUMS)sh");
  EXPECT_THAT(sh("VERIGATE_RELEASES=" + server->address() + "/mirror/ " + kStamped +
                 "--version v9.1 --dir '../a b'; '../a b/verigate'"),
              exits(0, "a b/verigate\nverigate 9.1\n"));
}

TEST_P(Installer, OnlyAKnownChecksumStandsInForACertificate) {
  ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 "
     "-addext subjectAltName=IP:127.0.0.1 -keyout ../key -out ../cert; cat ../{key,cert} > "
     "../both");
  const ReleaseServer tls(bench.path(), quote(bench.path() / "both"));
  const std::string there = "--releases " + tls.address() + "/owner/verigate/releases";
  const std::string untrusted = kPlain + there;
  for (const char* program : {"curl", "wget", "python3", "node", "apt-get"}) {
    const Ran ran = sh(only(program) + untrusted);
    EXPECT_THAT(ran, exits(3)) << program;
    EXPECT_THAT(ran.err, ContainsRegex(R"(\(.*ertificate.*\))"));
  }
  // Debian's BusyBox has no handshake in common with this server, so this only prints its warning.
  write("../careless/wget", R"(#!/bin/sh
echo 'wget: note: TLS certificate validation not implemented' >&2
exec /usr/bin/wget --no-check-certificate "$@")");
  ok("chmod +x ../careless/wget");
  const std::string careless = only(bench.path() / "careless/wget");
  EXPECT_THAT(sh(careless + untrusted), exits(1, "who the server is"));
  const std::string apt = only("apt-get");
  EXPECT_THAT(sh("SSL_CERT_FILE=$BENCH/none " + apt + untrusted), exits(3));
  EXPECT_THAT(sh(apt + kStamped + there), exits(3));
  expect_untouched();
  EXPECT_THAT(sh("SSL_CERT_FILE=$BENCH/none " + apt + kStamped + there), exits(0));
  expect_installed();
  EXPECT_THAT(sh(careless + kStamped + there), exits(0));
  expect_installed();
  EXPECT_THAT(sh("CURL_CA_BUNDLE=$BENCH/cert " + untrusted), exits(0));
  expect_installed();
}

TEST_P(Installer, AScriptThatIsCutShortDoesNothing) {
  const std::string before = server->requests();
  EXPECT_EQ(ok(R"sh(size=$(wc -c < $RELEASE/install.sh)
      for length in $(seq 1 97 $((size - 2))) $((size - 2)); do
        for shell in dash 'busybox sh'; do head -c $length $RELEASE/install.sh | $shell -s -- --dir ../to || true; done
      done)sh"),
            "");
  EXPECT_EQ(server->requests(), before);
  expect_untouched();
}

TEST_P(Installer, SaysWhyItCannotInstall) {
  write("../fake/uname", "#!/bin/sh\nif [ $1 = -s ]; then echo $SYSTEM; else echo $MACHINE; fi");
  const auto on = [&](const std::string& host) {
    return sh("chmod +x ../fake/*; PATH=$BENCH/fake:$PATH " + host + " " + kStamped);
  };
  EXPECT_THAT(on("SYSTEM=Darwin MACHINE=arm64"), exits(1, "docs/install.md"));
  EXPECT_THAT(on("SYSTEM=Linux MACHINE=riscv64"), exits(3, "program for riscv64"));
  EXPECT_THAT(
      on(ok("uname -m") == "x86_64" ? "SYSTEM=Linux MACHINE=arm64" : "SYSTEM=Linux MACHINE=amd64"),
      exits(3, "has no program for"));
  EXPECT_THAT(sh(only("") + kStamped), exits(3, "Install curl or wget"));
  const std::string install = kStamped;
  EXPECT_THAT(sh(install + "--dir a.txt/bin"), exits(1, "cannot be written to"));
  EXPECT_THAT(sh(install + "--version ../1"), exits(2, "is no version"));
  EXPECT_THAT(sh(install + "--sha256 abc"), exits(2, "64 hex digits"));
  EXPECT_THAT(sh(install + "--sha256"), exits(2, "needs a value"));
  EXPECT_THAT(sh(install + "--dir --version 1"), exits(2, "--dir needs a value"));
  EXPECT_THAT(sh(install + "--dir=~/b"), exits(2, "Write $HOME"));
  EXPECT_THAT(sh(install + "--prefix x"), exits(2, "no option '--prefix'"));
  EXPECT_THAT(sh(install + "--releases ${RELEASES/127/me:hunter2@127}/gone"),
              AllOf(exits(3, "404"), Not(exits(3, "hunter2"))));
  EXPECT_THAT(sh("sh ../source/install.sh --dir ../to --version 1"), exits(2, "--releases"));
  ok("echo 'exit 9' > $PROGRAM");
  publish();
  EXPECT_THAT(sh(install), exits(1, "does not start"));
  expect_untouched();
}

}  // namespace
}  // namespace verigate::testing
