// What doctor says must be what a run then does. These tests hold on any host that has a sandbox.

#include "receipts/json.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class ThisHost : public Workbench {
 protected:
  [[nodiscard]] bool needs_namespaces() const override { return false; }

  [[nodiscard]] std::string doctor_on(const std::string& topic) const {
    const auto findings = receipts::Json::parse(ok("verigate doctor --json"));
    return findings.at(topic).at("status").as<std::string>();
  }

  /// The lab knows what each of its hosts should turn out to be.
  static void expect_as_known(const std::string& variable, const std::string& found) {
    const std::string known = sandbox::value_of(sandbox::current_environment(), variable);
    if (!known.empty()) {
      EXPECT_EQ(found, known);
    }
  }
};
FOR_BOTH_USERS(ThisHost);

TEST_P(ThisHost, ARunUsesTheBackendThatDoctorNames) {
  matrix("checks: {c: attempt write $BENCH/outside}\npass-env: [BENCH]");
  const std::string said = doctor_on("backend");
  EXPECT_THAT(sh("verigate run && verigate verify"), exits(0));
  EXPECT_EQ(record().sandbox.backend, said.substr(0, said.find(':')));
  expect_as_known("VERIGATE_TEST_BACKEND", record().sandbox.backend);
  EXPECT_FALSE(fs::exists(bench.path() / "outside"));
  EXPECT_EQ(ok("attempt write ../outside"), "ok");
  EXPECT_THAT(gate("echo more >> a.txt"), exits(3, "a.txt"));
}

TEST_P(ThisHost, TheLoopbackIsWhatDoctorSays) {
  const std::string said = doctor_on("loopback");
  EXPECT_EQ(inside("attempt serve"), "ok") << said;
  EXPECT_THAT(said, ::testing::StartsWith(record().sandbox.guarantees.at("private_loopback")
                                              ? "private"
                                              : "the host's"));
}

TEST_P(ThisHost, TheProbePasses) { EXPECT_THAT(sh("verigate probe"), exits(0)); }

TEST_P(ThisHost, OverlaysDoWhatDoctorSays) {
  matrix("checks: {c: 'true'}");
  ok("mkdir -p ~/.cache/tool/old; touch ~/.cache/tool/old/f");
  const std::string said = doctor_on("overlays");
  const std::string write = "touch ~/.cache/tool/old/new && git tag inside";
  const std::string remove = "rm -r ~/.cache/tool/old && mkdir ~/.cache/tool/old";
  if (said == "work") {
    expect_as_known("VERIGATE_TEST_OVERLAYS", "whole");
    EXPECT_THAT(gate(write + " && " + remove), exits(0));
  } else if (said.starts_with("work in part")) {
    expect_as_known("VERIGATE_TEST_OVERLAYS", "partial");
    EXPECT_THAT(gate(write), exits(0));
    EXPECT_THAT(gate(remove), exits(1, "XDG_STATE_HOME"));
  } else if (said.starts_with("not available:")) {
    expect_as_known("VERIGATE_TEST_OVERLAYS", "none");
    EXPECT_THAT(gate("touch ~/.cache/tool/old/new"), exits(1, "no overlay for it"));
    EXPECT_THAT(gate("git tag inside"), exits(1, "no overlay for it"));
  } else {
    expect_as_known("VERIGATE_TEST_OVERLAYS", "none");
    EXPECT_EQ(said, "not available without namespaces");
    EXPECT_THAT(gate("true", "--workspace isolated"), exits(4, "needs a sandbox with mounts"));
  }
  EXPECT_EQ(ok("git tag; ls ~/.cache/tool/old"), "f");
  ok(write + " && " + remove);
}

TEST_P(ThisHost, LimitsAreHeldAsDoctorSays) {
  matrix("limits: {memory: 60MiB}\nchecks: {c: 'true'}");
  const bool by_cgroup = inside("cat /proc/self/cgroup") != ok("cat /proc/self/cgroup");
  EXPECT_EQ(doctor_on("cgroups") == "delegated", by_cgroup);
  expect_as_known("VERIGATE_TEST_CGROUPS", by_cgroup ? "delegated" : "watchdog");
  EXPECT_THAT(gate("attempt hold 100"), exits(1, "over its 'memory' limit"));
}

}  // namespace
}  // namespace verigate::testing
