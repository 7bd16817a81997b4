// These start units of the system, so they run only in the lab's guest.

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Systemd : public Workbench {
 protected:
  void SetUp() override {
    if (sandbox::value_of(sandbox::current_environment(), "VERIGATE_TEST_HOST") != "systemd")
      GTEST_SKIP() << "needs the lab's systemd host";
    Workbench::SetUp();
    matrix("limits: {memory: 60MiB, processes: 20}\nchecks: {c: 'true'}");
  }

  [[nodiscard]] Ran in_unit(const std::string& options, const std::string& command) const {
    Launch as_root = launch;
    as_root.user.reset();
    return shell("systemd-run --quiet --same-dir -E HOME -E PATH --uid " +
                     std::to_string(launch.user.value_or(0)) + " " + options + " " + command,
                 as_root);
  }

  /// `gate` is the command that stands for verigate.
  void expect_limits(const std::string& options, const std::string& gate, bool by_cgroup) const {
    EXPECT_THAT(in_unit(options, gate + " doctor"),
                exits(0, by_cgroup ? "cgroups     delegated" : "cgroups     not delegated"));
    const Ran greedy =
        in_unit(options, gate + " run --check c 'cat /proc/self/cgroup; attempt hold 100'");
    EXPECT_THAT(greedy, exits(1, "over its 'memory' limit"));
    EXPECT_EQ(greedy.text().find("/verigate-") != std::string::npos, by_cgroup) << greedy;
  }

  static constexpr const char* kService = "--wait --pipe";
  static constexpr const char* kDelegated = "--wait --pipe -p Delegate=yes";
};
FOR_BOTH_USERS(Systemd);

TEST_P(Systemd, AloneInADelegatedUnitCgroupsHoldTheLimits) {
  expect_limits(kDelegated, "verigate", true);
  EXPECT_THAT(in_unit(kDelegated, "verigate run --check c 'attempt threads 40'"),
              exits(1, "over its 'processes' limit"));
  EXPECT_THAT(in_unit(kDelegated, "verigate run --check c 'attempt hold 10'"), exits(0));
}

TEST_P(Systemd, BesideAShellTheWatchdogDoes) {
  write("../beside", "verigate \"$@\"; exit");
  expect_limits(kDelegated, "sh ../beside", false);
}

TEST_P(Systemd, AUnitThatIsNotDelegatedIsNotStoppedForMemory) {
  expect_limits(kService, "verigate", false);
  expect_limits("--scope", "verigate", false);
}

}  // namespace
}  // namespace verigate::testing
