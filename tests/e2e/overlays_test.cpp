#include <csignal>

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Overlays : public Workbench {
 protected:
  /// The gate then finds that a tmpfs takes no attributes, as it does before Linux 6.6.
  static constexpr const char* kOldTmpfs = "without fsetxattr ";

  /// Perl renames as the kernel does, where mv would fall back to copying.
  static constexpr const char* kReshape = R"(
    for top; do
      cd "$top"; rm -r gone; mv moved elsewhere; rm -r again; mkdir again fresh
      perl -e 'rename "fresh", "renamed" or die $!'
      echo $(find gone moved elsewhere again fresh renamed 2>/dev/null | sort); cd - >/dev/null
    done)";
  static constexpr const char* kReshaped = "again elsewhere elsewhere/sub elsewhere/sub/f renamed";

  void fill(const std::string& top) const {
    ok("for name in gone moved again; do mkdir -p " + top + "/$name/sub; touch " + top +
       "/$name/sub/f; done");
  }

  [[nodiscard]] std::string stores() const {
    return ok("find ~/.local/state/verigate -maxdepth 1 -name '.verigate-*'");
  }
};
FOR_BOTH_USERS(Overlays);

TEST_P(Overlays, FoldersInCachesAndGitCanBeRemovedRenamedAndMadeAgain) {
  write("reshape", kReshape);
  matrix("checks: {c: sh -e reshape ~/.cache .git}");
  fill("~/.cache");
  fill(".git");
  const std::string twice = std::string(kReshaped) + "\n" + kReshaped;
  for (const std::string host : {"", kOldTmpfs}) {
    EXPECT_THAT(sh(host + "verigate run"), exits(0));
    EXPECT_EQ(ok("cat .verigate/logs/c.log"), twice);
    EXPECT_EQ(stores(), "");
  }
  EXPECT_EQ(ok("sh -e reshape ~/.cache .git"), twice);
}

TEST_P(Overlays, SoCanThoseOfAnIsolatedWorkspaceWhoseStateIsInMemory) {
  const Scratch memory("/dev/shm");
  fs::permissions(memory.path(), fs::perms::all);
  launch.env["XDG_STATE_HOME"] = memory.path();
  write("reshape", kReshape);
  commit();
  fill("build");
  EXPECT_EQ(inside("sh -e reshape build", "--workspace isolated"), kReshaped);
  EXPECT_EQ(ok("ls build | xargs"), "again gone moved");
  EXPECT_THAT(gate("rm -r src; mkdir src", "--workspace isolated"), exits(3, "src/b.txt"));
}

TEST_P(Overlays, ChangesOnDiskAreClosedToOthersAndDoNotOutlastAKilledGate) {
  // With no room in the state folder, they go where a matrix can let a check look.
  for (const std::string state : {"~/.local/state", "~/.cache/state"}) {
    ok("mkdir -p ~/.cache; git clone -q . ../other 2>/dev/null || true");
    const std::string gate = "XDG_STATE_HOME=" + state + " exec " + kOldTmpfs + "verigate run ";
    const std::string name = "mark-" + bench.path().filename().native();
    Process first(gate + "--check c 'echo > ~/.cache/" + name + "; echo started; sleep 100'",
                  launch);
    ASSERT_TRUE(eventually([&] { return first.output_so_far().ends_with("\nstarted\n"); }));
    const std::string search = "find " + state +
                               "/verigate/.verigate-* /var/tmp/.verigate-* -name " + name +
                               " 2>/dev/null || true";
    const std::string found = ok("unshare -Ur sh -c " + quote(search));
    ASSERT_THAT(found, HasSubstr(name));
    write("../other/verigate.yml", "readable: /var/tmp\nchecks: {c: attempt read " + found + "}");
    EXPECT_THAT(ok("cd ../other; verigate run --allow-dirty >&2; cat .verigate/logs/c.log"),
                ::testing::AnyOf("EACCES", "ENOENT"));
    first.signal(SIGKILL);
    first.wait();
    EXPECT_TRUE(eventually([&] { return sh(gate + "--check c true").status == 0; }));
    EXPECT_TRUE(eventually([&] { return ok("unshare -Ur sh -c " + quote(search)).empty(); }));
  }
}

TEST_P(Overlays, ChangesOnDiskCountAsMemory) {
  ok("mkdir ~/.cache");
  matrix("limits: {memory: 30MiB}\nchecks: {c: 'true'}");
  const std::string gate = std::string(kOldTmpfs) + "verigate run --check c ";
  EXPECT_THAT(sh(gate + "'head -c 40M /dev/zero > ~/.cache/f'"),
              exits(1, "over its 'memory' limit"));
  EXPECT_THAT(sh(gate + "'head -c 5M /dev/zero > ~/.cache/f'"), exits(0));
}

TEST_P(Overlays, WhereNoFilesystemHoldsLayersDoctorSaysSoAndAWorkspaceIsCopied) {
  const std::string host = "without fsetxattr,setxattr ";
  EXPECT_THAT(sh(host + "verigate doctor"),
              AllOf(exits(0, "overlays    work in part"), exits(0, "XDG_STATE_HOME")));
  EXPECT_THAT(sh(host + "verigate run --workspace isolated --check c 'git tag inside'"),
              exits(0, "a private copy"));
  EXPECT_THAT(sh(kOldTmpfs + std::string("verigate doctor")), exits(0, "overlays    work\n"));
}

TEST_P(Overlays, RenamingAnOldFolderGetsAHint) {
  fill("~/.cache");
  const std::string rename = R"(cd ~/.cache; perl -e 'rename "moved", "renamed" or die $!')";
  EXPECT_THAT(gate(rename), exits(1, "cannot rename a folder"));
  ok(rename);
}

}  // namespace
}  // namespace verigate::testing
