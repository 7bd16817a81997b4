#include <csignal>
#include <random>
#include <thread>

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Faults : public Workbench {};
FOR_ORDINARY_USER(Faults);

TEST_P(Faults, KilledAtRandomMomentsItLeavesNoPassAndNothingElse) {
  matrix(
      "allow-dirty: true\nchecks: {a: 'exec 9> build/lock; flock 9; setsid sleep 200 &', b: "
      "'false'}");
  ok("mkdir build; echo work >> a.txt");
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    Process process(
        std::string("exec verigate run --workspace ") + (round % 2 == 0 ? "in-place" : "isolated"),
        launch);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 90'000));
    process.signal(SIGKILL);
    process.wait();
    if (fs::exists(repo / ".verigate/receipt.json")) {
      ASSERT_EQ(record().result, receipts::Result::kFailed);
    }
  }
  EXPECT_THAT(sh("flock -w 60 build/lock true; verigate run"), exits(1, "1 of 2 checks failed"));
  EXPECT_EQ(ok("find . ~ -name '*.tmp' -o -path '*/views/*' -o -path '*/rescue/*'; grep $BENCH "
               "/proc/self/mountinfo || git status --short"),
            " M a.txt");
}

TEST_P(Faults, AFullOrClosedPlaceForResultsIsNoPass) {
  const std::string full =
      "mkdir -p ../small; unshare -Urm sh -c 'mount -t tmpfs -o size=16k none ../small; ";
  EXPECT_THAT(sh(full + "verigate run --out ../small/out --check c \"seq 99999\" >/dev/null; echo "
                        "$?; find ../small -name \"*.json\" -o -name \"*.tmp\"'")
                  .out,
              "5\n");
  EXPECT_THAT(sh(full + "cat /dev/zero > ../small/f; VERIGATE_KEY=$(verigate keygen) "
                        "XDG_STATE_HOME=$BENCH/small verigate run --check c true'"),
              exits(0, "PASSED"));
  EXPECT_THAT(sh("mkdir -m 500 ../closed; verigate run --out ../closed/out --check c true"),
              exits(5, "cannot write results"));
  EXPECT_THAT(sh("XDG_STATE_HOME=$BENCH/closed verigate run --check c true"),
              exits(2, "none can be stored"));
}

TEST_P(Faults, EightWorkspacesShareOneStateFolder) {
  matrix("checks: {c: 'true'}");
  EXPECT_EQ(ok("for i in $(seq 8); do git clone -q . ../$i; done; for i in $(seq 8); do verigate "
               "run -C ../$i >&2 & done; wait\n"
               "for i in $(seq 8); do verigate verify -C ../$i; done | grep -c ACCEPTED"),
            "8");
}

TEST_P(Faults, AnUnrulyCheckEndsInAVerdict) {
  matrix("timeout: 2s\nlimits: {memory: 100MiB}\nchecks: {c: x}");
  const std::vector<std::pair<std::string, int>> cases = {
      {"exec <&- >&- 2>&-; sleep 0.1", 0},
      {"kill -STOP $$", 1},
      {"kill -KILL $PPID || true", 0},
      {"yes", 1},
      {"head -c 300M /dev/zero > /tmp/f", 1},
      {"mkdir -p build/$(printf 'd/%.0s' $(seq 1500)); chmod 0 build/d", 0}};
  for (const auto& [command, status] : cases)
    EXPECT_THAT(gate(command, "--workspace isolated"), exits(status, "Receipt:")) << command;
  EXPECT_EQ(ok("ls ~/.local/state/verigate/views"), "");
}

}  // namespace
}  // namespace verigate::testing
