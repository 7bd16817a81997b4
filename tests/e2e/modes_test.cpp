#include <csignal>

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Modes : public Workbench {
 protected:
  static constexpr const char* kIsolated = "--workspace isolated";
  static constexpr const char* kReadOnly = "--workspace read-only";

  void expect_isolated_run(const std::string& announcement) const {
    matrix(R"(workspace: isolated
outputs: [build/dist]
checks:
  make: mkdir -p build/dist; echo new > build/dist/app; echo x > build/scratch; cat build/old
  use: test -f build/scratch; git status --short; echo x > a.txt; echo one > a.txt; pwd
)");
    const std::string before = ok("mkdir build; echo old > build/old; stat -c %z a.txt");
    EXPECT_THAT(sh("verigate run"), exits(0, announcement));
    EXPECT_EQ(ok("cat .verigate/logs/use.log"), repo);
    EXPECT_EQ(ok("stat -c %z a.txt"), before);
    EXPECT_EQ(ok("find build -type f | sort"), "build/dist/app\nbuild/old");
    EXPECT_THAT(sh("verigate verify"), exits(0));
    EXPECT_THAT(gate("echo x >> a.txt"), exits(3, "git apply"));
    EXPECT_EQ(ok("git status --porcelain; ls ${XDG_STATE_HOME:-~/.local/state}/verigate/views"),
              "");
  }
};
FOR_BOTH_USERS(Modes);

TEST_P(Modes, ReadOnlyMakesEvenAnUndoneEditImpossible) {
  commit("ln -s a.txt link");
  const std::string attempts =
      "attempt write a.txt; attempt write src/b.txt; attempt write src/new";
  EXPECT_EQ(inside(attempts, kReadOnly), "EROFS\nEROFS\nEROFS");
  EXPECT_EQ(inside("exec 2>/dev/null; rm a.txt || rm link || mv src lib || chmod +x a.txt || ln "
                   "a.txt hard || readlink link",
                   kReadOnly),
            "a.txt");
  EXPECT_EQ(ok(attempts), "ok\nok\nok");
}

TEST_P(Modes, ReadOnlyLeavesIgnoredFoldersWritable) {
  ok("mkdir src/build");
  EXPECT_THAT(gate("mkdir build; touch build/x src/build/x; git add -A", kReadOnly), exits(0));
  EXPECT_THAT(gate("touch new", kReadOnly), exits(3));
}

TEST_P(Modes, ASingleCheckCanBeReadOnly) {
  for (const std::string mode : {"in-place", "isolated"}) {
    matrix("workspace: " + mode +
           "\nchecks:\n  a: {run: attempt write a.txt, workspace: read-only}\n  b: attempt write "
           "a.txt\n");
    ok("verigate run");
    EXPECT_EQ(ok("cat .verigate/logs/{a,b}.log"), "EROFS\nok");
  }
}

TEST_P(Modes, IsolatedUsesAnOverlay) {
  expect_isolated_run("isolated), sandbox namespaces, network blocked\n\n");
}

TEST_P(Modes, IsolatedFallsBackToACopy) {
  // An overlay's upper layer cannot lie inside its lower one.
  commit("echo state/ >> .gitignore");
  launch.env["XDG_STATE_HOME"] = repo / "state";
  expect_isolated_run("a private copy");
}

TEST_P(Modes, OutputsComeBackSafely) {
  commit("mkdir build; echo kept > build/tracked; git add -f build/tracked");
  matrix("workspace: isolated\noutputs: [build, absent]\nchecks:\n  c: 'true'\n");
  const Ran ran = gate(
      "cd build; touch tracked app; chmod 4755 app; ln -s app near; ln -s /etc/hostname far; ln -s "
      "../.. up; mkfifo pipe; git init -q r");
  EXPECT_THAT(ran, exits(0, "'absent' was not produced"));
  EXPECT_EQ(ok("echo $(find build -mindepth 1 | sort); stat -c %a build/app"),
            "build/app build/near build/r build/tracked\n755");
}

TEST_P(Modes, OutputsAreNotWrittenThroughASymlink) {
  commit("echo dist >> .gitignore; mkdir ../elsewhere; ln -s ../elsewhere dist");
  matrix("workspace: isolated\noutputs: [dist]\nchecks:\n  c: rm dist; mkdir dist; touch dist/x\n");
  EXPECT_THAT(sh("verigate run"), exits(0));
  ok("test ! -L dist -a -e dist/x");
  EXPECT_EQ(ok("ls ../elsewhere"), "");
}

TEST_P(Modes, ThePatchReproducesTheChange) {
  const std::string change = R"(
    echo -n more >> a.txt; chmod +x a.txt tool; printf '\0\1\2' > binary; printf '\0new' > added.bin
    rm -r src gone link; echo file > src; mkdir gone; touch gone/empty; echo text > link
    ln -s a.txt $'odd "name"\n\xff'; printf 'a\r\nb\r\n' > 'cr lf')";
  commit(R"(printf '\0old' > binary; echo x | tee tool gone; ln -s a.txt link)");
  EXPECT_THAT(gate(change, kIsolated), exits(3, "git apply .verigate/changes.patch"));
  EXPECT_EQ(record().patch->hex(), ok("sha256sum < .verigate/changes.patch | cut -c-64"));
  ok("git apply .verigate/changes.patch");
  EXPECT_EQ(ok("verigate fingerprint"), record().checks[0].fingerprint_after->hex());
}

TEST_P(Modes, APatchThatAddsASecretIsWithheld) {
  matrix("redact: ['ACME-[0-9]+']\nchecks:\n  c: 'true'\n");
  EXPECT_THAT(gate("echo ACME-1 >> a.txt", kIsolated), exits(3, "there is no patch"));
  EXPECT_FALSE(fs::exists(repo / ".verigate/changes.patch"));
}

TEST_P(Modes, AnOutsideEditInvalidatesARunInAnyMode) {
  ok("mkdir ../flags");
  matrix("readable: ../flags\nchecks: {c: x}");
  for (const std::string mode : {"in-place", "isolated", "read-only"}) {
    ok("git checkout -q .; mkdir -p build; rm -f ../flags/go");
    Process process("exec verigate run --workspace " + mode +
                        " --check c 'echo started; until [ -e ../flags/go ]; do sleep 0.02; done'",
                    launch);
    ASSERT_TRUE(eventually([&] { return process.output_so_far().ends_with("\nstarted\n"); }));
    ok("echo x >> a.txt; touch ../flags/go");
    EXPECT_THAT(process.wait(),
                exits(3, mode == "in-place" ? "another program edited" : "from outside"));
  }
}

TEST_P(Modes, AnOutsideEditIsFoundAfterASignalToo) {
  for (const std::string mode : {"isolated", "read-only"}) {
    Process process("exec verigate run --workspace " + mode +
                        " --check a true --check b 'echo started; sleep 100'",
                    launch);
    ASSERT_TRUE(eventually([&] { return process.output_so_far().ends_with("\nstarted\n"); }));
    ok("touch a.txt");
    process.signal(SIGTERM);
    EXPECT_THAT(process.wait(), exits(128 + SIGTERM, "from outside"));
    EXPECT_EQ(record().result, receipts::Result::kInvalid);
  }
}

TEST_P(Modes, TheyNeedASandbox) {
  EXPECT_THAT(gate("true", "--sandbox none --workspace isolated"), exits(4, "needs a sandbox"));
  EXPECT_THAT(gate("true", "--sandbox none --workspace read-only"), exits(4, "needs a sandbox"));
}

TEST_P(Modes, OutputsTakeWildcardsAndReplaceAStaleFile) {
  matrix(
      "workspace: isolated\noutputs: ['build/*.xml', build/site]\nchecks:\n  c: cd build; rm site; "
      "mkdir site; touch a.xml b.txt site/index");
  EXPECT_EQ(
      ok("mkdir build; touch build/site; verigate run >&2; find build -type f | sort | xargs"),
      "build/a.xml build/site/index");
}

}  // namespace
}  // namespace verigate::testing
