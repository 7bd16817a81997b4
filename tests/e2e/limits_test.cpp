#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Limits : public Workbench {
 protected:
  /// The limit that stops the command, or "passed".
  [[nodiscard]] std::string verdict(const std::string& limits, const std::string& command,
                                    const std::string& flags = "") const {
    matrix("limits: {" + limits + "}\ntimeout: 100s\nchecks: {c: 'true'}");
    const Ran ran = gate(command, flags);
    const receipts::CheckRecord check = record().checks.at(0);
    if (check.limit) {
      EXPECT_THAT(ran, exits(1, "over its '" + *check.limit + "' limit"));
    }
    return check.limit.value_or(name_of(check.status));
  }
};
FOR_BOTH_USERS(Limits);

TEST_P(Limits, MemoryCountsTheWholeTree) {
  const std::string four = "for i in 1 2 3 4; do attempt hold 40 & done; wait";
  EXPECT_EQ(verdict("memory: 100MiB", four), "memory");
  EXPECT_EQ(verdict("memory: 100MiB", four, "--sandbox none"), "memory");
  EXPECT_EQ(verdict("memory: 300MiB", four), "passed");
  EXPECT_EQ(verdict("memory: 100MiB", "head -c 200M /dev/zero > /tmp/f || true"), "memory");
  EXPECT_EQ(ok("find /sys/fs/cgroup -name 'verigate-*' -mmin +5 2>/dev/null || true"), "");
}

TEST_P(Limits, ProcessesAreCountedEvenIfTheCheckCarriesOn) {
  const std::string forty = "for i in $(seq 40); do sleep 1 & done; wait; true";
  EXPECT_EQ(verdict("processes: 20", forty), "processes");
  EXPECT_EQ(verdict("processes: 60", forty), "passed");
}

TEST_P(Limits, ThereIsADefaultOnProcesses) {
  EXPECT_EQ(verdict("", "attempt threads 4200"), "processes");
  EXPECT_EQ(verdict("processes: 5000", "attempt threads 4200"), "passed");
}

TEST_P(Limits, CpuTimeAddsUpAndSleepIsFree) {
  EXPECT_EQ(verdict("cpu: 500ms", "while :; do head -c 1M /dev/zero | cksum >/dev/null; done"),
            "cpu");
  EXPECT_EQ(verdict("cpu: 500ms", "sleep 1"), "passed");
}

TEST_P(Limits, OpenFiles) {
  const std::string thirty = "paste $(yes a.txt | head -30)";
  EXPECT_EQ(verdict("open-files: 20", thirty), "open-files");
  EXPECT_EQ(verdict("open-files: 50", thirty), "passed");
  EXPECT_THAT(sh("ulimit -n 40; verigate run"), exits(4, "this host allows 40"));
}

TEST_P(Limits, NestedSandboxesNeedToBeAllowed) {
  // For root, a fresh /proc would uncover the host's settings, so the kernel refuses one.
  const std::string nested =
      GetParam() == User::kRoot ? "unshare -Urnmpf true" : "unshare -Urnmpf --mount-proc true";
  EXPECT_THAT(gate(nested), exits(1, "Set 'allow-user-namespaces: true'"));
  matrix("allow-user-namespaces: true\ndeny-write: a.txt\nchecks: {c: 'true'}");
  EXPECT_EQ(inside(nested + "; unshare -Urm sh -c 'umount a.txt; mount -o remount,rw a.txt; "
                            "attempt write a.txt' 2>/dev/null"),
            "EROFS");
  EXPECT_FALSE(record().sandbox.guarantees.at("no_capabilities"));
  if (has_program("bwrap")) {
    EXPECT_EQ(inside("bwrap --unshare-all --ro-bind / / --dev /dev echo in"), "in");
  }
}

}  // namespace
}  // namespace verigate::testing
