#include "receipts/json.hpp"
#include "sandbox/backend.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Hosts : public Workbench {
 protected:
  static constexpr const char* kNoSandbox = "without userns,clone3,landlock_create_ruleset ";

  void SetUp() override {
    if (sandbox::landlock_abi() == 0) GTEST_SKIP() << "needs Landlock";
    Workbench::SetUp();
    if (!IsSkipped()) matrix("checks: {c: 'true'}");
  }

  void expect_fallback(const std::string& host, const std::string& step) const {
    EXPECT_THAT(sh(host + "verigate run"),
                AllOf(exits(0, "falling back to the landlock sandbox"), exits(0, step)));
    EXPECT_EQ(record().sandbox.backend, "landlock");
    EXPECT_THAT(sh("verigate verify"), exits(0));
    EXPECT_THAT(sh(host + "verigate run --sandbox namespaces"), exits(4, step));
    EXPECT_THAT(sh(host + "verigate probe"), exits(0));
  }
};
FOR_BOTH_USERS(Hosts);

TEST_P(Hosts, NamespacesRefusedAtOnce) {
  expect_fallback("without userns,clone3,mount ", "create namespaces");
}

TEST_P(Hosts, NamespacesRefusedHalfWay) {
  expect_fallback("without mount ", "make mounts private");
}

TEST_P(Hosts, NamespacesUsedUpAndNoCapabilities) {
  if (!has_program("bwrap")) GTEST_SKIP() << "needs bubblewrap";
  expect_fallback("bwrap --unshare-user --disable-userns --cap-drop ALL --dev-bind / / ",
                  "create namespaces");
}

TEST_P(Hosts, NoFreshProc) {
  expect_fallback(R"(unshare -Urm sh -c 'mount -t tmpfs none /proc/sys; exec "$@"' - )",
                  "mount a fresh /proc");
}

TEST_P(Hosts, NoOverlays) {
  // The kernel stacks no third overlay.
  write("../stacked",
        R"(cd $BENCH; mkdir -p layers/{u1,w1,u2,w2,merged} && cp -a home repo layers/merged
    for n in 1 2; do mount -t overlay -o userxattr,lowerdir=layers/merged,upperdir=layers/u$n,workdir=layers/w$n none layers/merged; done
    export HOME=$BENCH/layers/merged/home; cd layers/merged/repo; exec "$@")");
  ok("mkdir -p ~/.cache/{go-build,browser}; echo warm > ~/.cache/browser/f");
  EXPECT_THAT(sh("unshare -Urm bash -e ../stacked verigate run --workspace isolated --check c "
                 "'git status; attempt write .git/config; mkdir -p build ~/.cache/go-build/00; cat "
                 "~/.cache/browser/f'"),
              AllOf(exits(0, "private copy"), exits(0, "EROFS\nwarm")));
}

TEST_P(Hosts, NoLandlock) {
  ok("without landlock_create_ruleset verigate run; without landlock_create_ruleset verigate "
     "probe");
  EXPECT_EQ(record().sandbox.backend, "namespaces");
  EXPECT_FALSE(record().sandbox.guarantees.at("landlock"));
}

TEST_P(Hosts, NeitherFailsClosedUnlessInDevelopment) {
  const std::string host = kNoSandbox;
  EXPECT_THAT(sh(host + "verigate run --check c 'mkdir build'"), exits(4, "has no Landlock"));
  EXPECT_FALSE(fs::exists(repo / "build"));
  EXPECT_THAT(sh(host + "verigate probe"), exits(4));
  EXPECT_THAT(sh(host + "verigate run --profile development"),
              exits(0, "warning: checks can reach"));
}

TEST_P(Hosts, OldKernels) {
  for (const std::string backend : {"namespaces", "landlock"}) {
    const std::string host = "without mount_setattr,close_range,clone3,openat2 ";
    EXPECT_THAT(sh(host + "verigate probe --sandbox " + backend), exits(0));
    EXPECT_EQ(ok(host + "verigate exec --sandbox " + backend +
                 " -- ls /proc/self/fd 7</dev/null | xargs"),
              "0 1 2 3");
  }
}

TEST_P(Hosts, AMatrixCanDemandABackend) {
  matrix("sandbox: namespaces\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("without mount verigate run"), exits(4));
  EXPECT_THAT(sh("verigate run --sandbox landlock"), exits(2, "demands"));
  matrix("sandbox: landlock\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate run && verigate verify"), exits(0, "sandbox landlock"));
  matrix("sandbox: none\nchecks: {c: 'true'}");
  EXPECT_THAT(sh("verigate run"), exits(2));
}

TEST_P(Hosts, TheProbeNeedsNoOtherProgramAndReportsAsJson) {
  const auto json = receipts::Json::parse(ok("PATH=$BENCH/bin verigate probe --json"));
  EXPECT_TRUE(json.at("passed").as<bool>());
  EXPECT_GE(json.at("claims").as<receipts::Json::Array>().size(), 17);
  EXPECT_THAT(sh("verigate probe --sandbox none"), exits(2));
}

TEST_P(Hosts, AFailedControlIsAFailedClaim) {
  EXPECT_THAT(sh("without connect verigate probe"), exits(1, "untried A TCP listener"));
}

TEST_P(Hosts, TheDoctorFindsWhatIsWrong) {
  launch.env["VERIGATE_KEY"] = std::string(40, 'k');
  EXPECT_THAT(sh("verigate doctor"),
              AllOf(exits(0, "backend     namespaces"), exits(0, "4 files, clean"),
                    exits(0, "VERIGATE_KEY, id"), Not(exits(0, "kkkk"))));
  EXPECT_THAT(
      sh("without userns verigate doctor"),
      AllOf(exits(0, "backend     landlock"), exits(0, "--security-opt seccomp=unconfined")));
  EXPECT_THAT(sh(std::string(kNoSandbox) + "verigate doctor --json"), exits(4, "\"ok\": false"));
  EXPECT_THAT(sh("echo 'chekcs:' > verigate.yml; verigate doctor"),
              exits(2, "Did you mean 'checks'"));
  EXPECT_THAT(sh("verigate doctor --apparmor-profile"),
              exits(0, "/bin/verigate\" flags=(unconfined)"));
}

}  // namespace
}  // namespace verigate::testing
