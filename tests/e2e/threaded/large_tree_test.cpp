#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// Large enough for threads.
class LargeTree : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    commit(
        R"(for d in $(seq 40); do mkdir -p $d/sub $d-x; seq 55 | split -l1 - $d/f; echo $d > $d.c; echo '*.o' > $d/.gitignore
                touch $d/sub/kept $d/sub/a.o $d-x/a.o; ln -s faa $d/link; done)");
    ok("sleep 0.1; verigate fingerprint");
  }

  /// Runs a check for each step, which is taken from outside while that check waits for it.
  [[nodiscard]] Ran with_steps(const std::string& mode,
                               const std::vector<std::string>& steps) const {
    std::string checks;
    std::string outsider;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::string flag = "$BENCH/flags/" + std::to_string(i);
      checks += " --check c" + std::to_string(i) + " \"" +
                wait_for(flag + ".done", "touch " + flag) + "\"";
      outsider += wait_for(flag, "true") + "; " + steps[i] + "; touch " + flag + ".done\n";
    }
    write("../outside.yml", "writable: ../flags\nchecks: {c: x}");
    ok("git checkout -q .; rm -rf ../flags; mkdir ../flags; sleep 0.1");
    const Process process(outsider, launch);
    return sh("verigate run -f ../outside.yml --workspace " + mode + checks);
  }

 private:
  static std::string wait_for(const std::string& file, const std::string& first) {
    return first + "; until [ -e " + file + " ]; do sleep 0.005; done";
  }
};
FOR_ORDINARY_USER(LargeTree);

TEST_P(LargeTree, ViewsAndKeysAreMadeOnAllProcessors) {
  matrix(R"(dependencies: build
checks:
  odd: {run: 'test $(ls */faa | wc -l) = 20', inputs: '/*[13579]/'}
  even: {run: 'test $(ls */faa | wc -l) = 20', inputs: '/*[02468]/'})");
  ok("mkdir -p build/x; cp -R ? build/x; verigate run");
  EXPECT_THAT(sh("echo 0 > 7/faa; verigate run --reuse"),
              AllOf(exits(0, "'7/faa' changed"), exits(0, "carry  even")));
  EXPECT_THAT(ok("echo 0 > build/x/7/faa; verigate plan"), Not(HasSubstr("carry")));
}

TEST_P(LargeTree, TheCacheFollowsEveryKindOfChange) {
  for (const char* change : {"true", "touch 7/sub/new", "rm 8/fab", "mv 9 9.d", "echo 0 > 10/faa",
                             ": > 11/.gitignore", "chmod +x 12/faa", "rm -r 13/sub; echo > 13/sub",
                             "mv 14/sub ../sub; ln -s ../../sub 14/sub",
                             "mkdir 15/e; sleep 0.1; verigate fingerprint; touch 15/e/f"}) {
    ok(std::string(change) + "; sleep 0.1");
    const std::string expected = fingerprint_by_git();
    EXPECT_EQ(ok("verigate fingerprint; verigate fingerprint"), expected + "\n" + expected)
        << change;
  }
}

TEST_P(LargeTree, AnOutsideEditIsSeenDuringWhicheverCheckItComes) {
  const std::vector<std::vector<std::string>> cases = {{"echo 0 > 7/faa", "true", "true"},
                                                       {"true", "true", "echo 0 > 7/faa"},
                                                       {"echo 0 > 7/faa", "echo 1 > 7/faa", "true"},
                                                       {"touch 7/sub/new", "rm 7/sub/new", "true"}};
  for (const char* mode : {"read-only", "isolated"}) {
    EXPECT_THAT(with_steps(mode, {"true", "touch 7/sub/b.o", "true"}), exits(0));
    for (const auto& steps : cases) {
      EXPECT_THAT(with_steps(mode, steps), exits(3, "7/")) << mode << ": " << steps[0];
      ok("rm -f 7/sub/new");
    }
  }
}

TEST_P(LargeTree, SavingAFileUnchangedIsHarmlessOnlyInPlace) {
  const std::vector<std::string> steps = {"true", "touch 7/faa", "true"};
  EXPECT_THAT(with_steps("in-place", steps), exits(0, "touched 7/faa"));
  for (const char* mode : {"read-only", "isolated"})
    EXPECT_THAT(with_steps(mode, steps),
                exits(3, "from outside during the run\n  modified  7/faa"));
}

TEST_P(LargeTree, InPlaceEveryChangeIsLaidAtItsCheck) {
  EXPECT_THAT(sh("verigate run --check a true --check b 'echo 0 > 40/fbz' --check c true"),
              exits(3, "check 'b' left"));
}

TEST_P(LargeTree, TheCacheFollowsRulesThatChangeOutsideTheTree) {
  const std::string neither = ok("verigate fingerprint");
  const std::string both = ok("touch 7/x 7/y; sleep 0.1; verigate fingerprint");
  std::set<std::string> seen = {neither, both};
  for (const std::string hidden : {"x", "y"})
    seen.insert(ok("echo " + hidden + " > .git/info/exclude; verigate fingerprint"));
  EXPECT_EQ(seen.size(), 4U);
  EXPECT_EQ(ok("echo '[xy]' > .git/info/exclude; verigate fingerprint"), neither);
  EXPECT_EQ(ok("rm .git/info/exclude; verigate fingerprint"), both);
}

TEST_P(LargeTree, AHardLinkIsLookedAtAfterEveryCheck) {
  const std::string run =
      "mkdir -p build; ln 7/faa build/link; sleep 0.1; verigate run --workspace read-only --check "
      "b ";
  EXPECT_THAT(sh(run + "'rm build/link' --check c true"), exits(0, "touched 7/faa"));
  EXPECT_THAT(sh(run + "'echo >> build/link' --check c true"), exits(3, "check 'b' left"));
}

/// With more than five checks, the gate listens for writes and puts its sweeps off.
std::string six_checks(const std::string& third, const std::string& fifth = "true") {
  return " --check a true --check b true --check c " + quote(third) + " --check d true --check e " +
         quote(fifth) + " --check f true";
}

TEST_P(LargeTree, ListeningLaysEveryKindOfWriteAtItsCheck) {
  const std::string by_mmap =
      R"(python3 -c 'import mmap; f = open("7/faa", "r+b"); mmap.mmap(f.fileno(), 0)[0] = 48')";
  for (const std::string& write :
       {std::string("echo 0 > 7/faa"), std::string("touch 7/sub/new"), std::string("rm 7/link"),
        std::string("chmod +x 7/faa"), std::string("mv 7 7.d"), by_mmap,
        std::string("ln 7/faa build/in/l; echo 0 > build/in/l; rm build/in/l")}) {
    ok("git reset -q --hard; git clean -qfdx; mkdir -p build/in; sleep 0.1");
    EXPECT_THAT(sh("verigate run" + six_checks(write, "git checkout -q .")),
                exits(3, "check 'c' left"))
        << write;
  }
}

TEST_P(LargeTree, ListeningFollowsAFileThatWasReplacedAndAFolderThatIsNew) {
  const std::string same = "cp 7/faa 7/x.o; mv 7/x.o 7/faa; mkdir 7/new; sleep 0.1";
  for (const char* run : {"verigate run", "verigate run --clean"}) {
    const auto with = [&](const std::string& fifth) {
      return sh("git checkout -q .; rm -rf 7/new; sleep 0.1; " + (run + six_checks(same, fifth)));
    };
    EXPECT_THAT(with("true"), exits(0, "touched 7/faa")) << run;
    EXPECT_THAT(with("echo 0 > 7/faa"), exits(3, "check 'e' left")) << run;
    EXPECT_THAT(with("touch 7/new/file"), exits(3, "check 'e' left")) << run;
  }
}

TEST_P(LargeTree, MoreWritesThanTheKernelQueuesAreStillTheChecksOwn) {
  const std::string flood =
      "for i in $(seq $(($(cat /proc/sys/fs/inotify/max_queued_events) / 2))); do "
      ": >> 1/faa; : >> 1/fab; : >> 1/fac; done; touch 7/faa";
  if (std::stoul(ok("cat /proc/sys/fs/inotify/max_queued_events")) > 100'000)
    GTEST_SKIP() << "this host queues too many events";
  EXPECT_THAT(sh("verigate run" + six_checks(flood)), exits(0, "touched 7/faa"));
}

/// Maps 7/faa, and then takes each step when a flag of that name appears. inotify hears no write.
constexpr const char* kMapper = R"(import mmap, os, time
def step(name):
    while not os.path.exists("../orders/" + name): time.sleep(0.005)
def done(name): open("../orders/" + name + ".done", "w").close()
step("open"); file = open("7/faa", "r+b"); page = mmap.mmap(file.fileno(), 0); done("open")
step("write"); page[0] = ord("0"); done("write")
step("restore"); page[0] = ord("1"); done("restore")
step("close"); page.close(); file.close(); done("close"))";

std::string order(const std::string& step) {
  return "touch ../orders/" + step + "; until [ -e ../orders/" + step +
         ".done ]; do sleep 0.005; done";
}

TEST_P(LargeTree, AFileThatIsMappedDuringTheRunIsLookedAtAfterEveryCheck) {
  write("../orders/map.py", kMapper);
  const Process mapper("python3 ../orders/map.py", launch);
  EXPECT_THAT(
      with_steps("in-place", {"true", order("open"), order("write"), "true", "true", "true"}),
      exits(3, "check 'c2' left"));
}

TEST_P(LargeTree, AWriteThatWasNotHeardLeavesNoCheckPassed) {
  // All but the first have a sweep come upon the write before the run ends.
  for (const std::string& later : {std::string("true"), std::string("touch 8/a.o"), order("close"),
                                   std::string("mkdir 8/t; mv 8/t 8/u")}) {
    // The gate must know the file by its stamp, or it would notice the writer.
    ok("rm -rf ../orders; git checkout -q .; sleep 0.1; verigate run --check c true");
    write("../orders/map.py", kMapper);
    const Process mapper("python3 ../orders/map.py", launch);
    ok(order("open"));
    EXPECT_THAT(with_steps("in-place", {"true", order("write"), "true",
                                        order("restore") + "; " + later, "true", "true"}),
                exits(3, "from outside during the run\n  modified  7/faa"))
        << later;
    for (const auto& check : record().checks) EXPECT_NE(check.status, receipts::Status::kPassed);
  }
}

TEST_P(LargeTree, AWriteThroughAnOldHardLinkIsLaidAtItsCheck) {
  ok("mkdir build; ln 7/faa build/link; sleep 0.1");
  EXPECT_THAT(sh("verigate run" + six_checks("echo >> build/link")), exits(3, "check 'c' left"));
}

}  // namespace

}  // namespace verigate::testing
