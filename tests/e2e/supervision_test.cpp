#include <csignal>

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

using receipts::Status;

class Supervision : public Workbench {
 protected:
  /// A daemon in a session of its own, which holds a lock for as long as it lives.
  static constexpr const char* kDaemon =
      "mkdir -p build; exec 9> build/lock; flock 9; (trap '' TERM HUP; setsid sleep 200 >/dev/null "
      "2>&1 &); exec 9>&-;";

  [[nodiscard]] bool daemon_lives() const { return sh("flock -n build/lock true").status != 0; }

  [[nodiscard]] std::unique_ptr<Process> start(const std::string& flags) const {
    auto process = std::make_unique<Process>(
        "exec verigate run " + flags + " --check a " +
            quote(std::string(kDaemon) + "echo started; sleep 200") + " --check b true",
        launch);
    EXPECT_TRUE(eventually([&] { return process->output_so_far().ends_with("\nstarted\n"); }));
    EXPECT_TRUE(daemon_lives());
    return process;
  }
};
FOR_BOTH_USERS(Supervision);

TEST_P(Supervision, ATimeoutIsOneEvenIfTheCommandThenExitsZero) {
  EXPECT_THAT(gate("trap 'echo tidied; exit 0' TERM; sleep 200 & wait", "--timeout 1s"),
              exits(1, "Last lines of c:\n  tidied"));
  EXPECT_EQ(record().checks[0].status, Status::kTimeout);
  EXPECT_EQ(record().checks[0].exit_code, 0);
}

TEST_P(Supervision, ACommandThatIgnoresTermIsKilled) {
  EXPECT_THAT(gate("trap '' TERM; sleep 200", "--timeout 1s"), exits(1, "timeout"));
  EXPECT_EQ(record().checks[0].signal, SIGKILL);
}

TEST_P(Supervision, AStoppedCommandTimesOut) {
  EXPECT_THAT(gate("kill -STOP $$", "--timeout 200ms"), exits(1, "timeout"));
}

TEST_P(Supervision, NoDescendantOutlivesItsCheck) {
  for (const char* flags : {"", "--sandbox none"}) {
    EXPECT_THAT(gate(std::string(kDaemon) + "! flock -n build/lock true", flags), exits(0));
    EXPECT_FALSE(daemon_lives()) << flags;
  }
}

TEST_P(Supervision, NoDescendantOutlivesAKilledGateAndNoOldPassRemains) {
  for (const char* flags : {"", "--sandbox none"}) {
    EXPECT_THAT(gate("true"), exits(0));
    const auto process = start(flags);
    process->signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return !daemon_lives(); })) << flags;
    EXPECT_FALSE(fs::exists(repo / ".verigate/receipt.json"));
  }
}

TEST_P(Supervision, ASignalLeavesANotPassedReceiptAndReport) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto process = start("");
    process->signal(signal);
    EXPECT_THAT(process->wait(), exits(128 + signal, "interrupted"));
    EXPECT_FALSE(daemon_lives());
    EXPECT_EQ(record().result, receipts::Result::kFailed);
    EXPECT_EQ(record().checks[1].status, Status::kSkipped);
    EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr(R"(type="Interrupted")"));
  }
}

TEST_P(Supervision, ACheckCannotKillItsSupervisor) {
  EXPECT_THAT(gate("kill -KILL $PPID 2>/dev/null || true; exit 9"), exits(1, "exit 9"));
}

TEST_P(Supervision, ATimeoutHoldsWhileTheGateIsSuspended) {
  Process process("exec verigate run --timeout 1s --check c 'echo started; sleep 1.5; mkdir build'",
                  launch);
  ASSERT_TRUE(eventually([&] { return process.output_so_far().ends_with("\nstarted\n"); }));
  process.signal(SIGSTOP);
  ok("sleep 2.5");
  process.signal(SIGCONT);
  EXPECT_THAT(process.wait(), exits(1, "timeout"));
}

}  // namespace
}  // namespace verigate::testing
