#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "runner/base/files.hpp"
#include "runner/store/state.hpp"
#include "runner/workspace/apply.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

using runner::FileImage;
using Files = std::map<std::string, std::string>;

const std::vector<runner::Replacement> kChanges = {
    {"a.txt", FileImage{S_IFREG | 0644, "one\n"}, FileImage{S_IFREG | 0755, "ONE\n"}},
    {"new/f", std::nullopt, FileImage{S_IFREG | 0644, "new\n"}},
    {"src", std::nullopt, FileImage{S_IFLNK | 0777, "new"}},
    {"src/b.txt", FileImage{S_IFREG | 0644, "two\n"}, std::nullopt}};
const Files kBefore = {{"a.txt", "one\n"}, {"src", "/"}, {"src/b.txt", "two\n"}};
const Files kAfter = {{"a.txt", "*ONE\n"}, {"new", "/"}, {"new/f", "new\n"}, {"src", "-> new"}};

void ignore(const std::string& /*warning*/) {}

/// Does `work` in a child, and `event` just before that system call of it. False if it makes fewer.
bool at_system_call(int number, const std::function<void()>& work,
                    const std::function<void(pid_t)>& event) {
  const pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    kill(getpid(), SIGSTOP);
    try {
      work();
    } catch (const runner::Failure&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  // It stops on its way into each, and on its way out.
  for (int stops = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status); ++stops) {
    if (stops == (2 * number) + 1) {
      event(child);
      ptrace(PTRACE_DETACH, child, nullptr, nullptr);
      waitpid(child, &status, 0);
      return true;
    }
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
  }
  return false;
}

void kill_it(pid_t child) { kill(child, SIGKILL); }

class KilledFix : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    workspace = {.root = memory.path() / "files", .state = memory.path() / "verigate"};
    launch.env["XDG_STATE_HOME"] = memory.path();
  }

  void reset() const {
    fs::remove_all(workspace.root);
    fs::remove_all(memory.path() / "verigate");
    write_file(workspace.root / "a.txt", "one\n");
    write_file(workspace.root / "src/b.txt", "two\n");
  }

  [[nodiscard]] Files files() const {
    Files found;
    for (const auto& entry : fs::recursive_directory_iterator(workspace.root)) {
      std::string& text = found[entry.path().lexically_relative(workspace.root)];
      if (entry.is_symlink()) {
        text = "-> " + fs::read_symlink(entry).native();
      } else {
        const bool is_executable =
            (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none;
        text =
            entry.is_directory() ? "/" : std::string(is_executable ? "*" : "") + read_file(entry);
      }
    }
    return found;
  }

  void apply() const { runner::apply_all(workspace, kChanges, ignore); }
  void undo() const { runner::undo_last(workspace, ignore); }
  void settle() const { runner::settle_killed_fix(workspace, ignore); }

  /// Until it is half-way.
  void apply_and_be_killed() const {
    for (int number = 0; !fs::exists(workspace.root / "new/f"); number += 5) {
      reset();
      ASSERT_TRUE(at_system_call(number, [&] { apply(); }, kill_it));
    }
    ASSERT_NE(files(), kAfter);
  }

  Scratch memory{"/dev/shm"};  // Hundreds of fsyncs are slow on a disk.
  runner::Workspace workspace;
};
FOR_THIS_USER(KilledFix);

TEST_P(KilledFix, AtAnySystemCallItEndsAsAllOrNothing) {
  std::set<Files> endings;
  reset();
  for (int number = 0; at_system_call(number, [&] { apply(); }, kill_it); ++number, reset()) {
    settle();
    endings.insert(files());
    if (files() == kAfter) undo();
    ASSERT_EQ(files(), kBefore) << number;
  }
  EXPECT_THAT(endings, ::testing::UnorderedElementsAre(kBefore, kAfter));
}

TEST_P(KilledFix, SoDoesAnUndo) {
  reset();
  apply();
  int number = 0;
  for (; at_system_call(number, [&] { undo(); }, kill_it); ++number) {
    settle();
    if (files() == kAfter) undo();
    ASSERT_EQ(files(), kBefore) << number;
    apply();
  }
  EXPECT_GT(number, 50);
}

TEST_P(KilledFix, AndTheCommandThatFinishesIt) {
  reset();
  apply_and_be_killed();
  fs::copy(memory.path(), bench.path() / "half",
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  int number = 0;
  for (; at_system_call(number, [&] { settle(); }, kill_it); ++number) {
    settle();
    ASSERT_EQ(files(), kAfter) << number;
    for (const char* name : {"files", "verigate"}) fs::remove_all(memory.path() / name);
    fs::copy(bench.path() / "half", memory.path(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  EXPECT_GT(number, 50);
}

TEST_P(KilledFix, ASaveAtAnySystemCallIsKept) {
  for (const std::string path : {"a.txt", "new/f", "src/b.txt"}) {
    const auto save = [&](pid_t) {
      if (!fs::is_symlink(workspace.root / "src"))
        write_file(workspace.root / path, "mine\n");
      else
        write_file(workspace.root / (path == "src/b.txt" ? "a.txt" : path), "mine\n");
    };
    reset();
    for (int number = 0; at_system_call(number, [&] { apply(); }, save); ++number, reset()) {
      ASSERT_THAT(files(), Contains(::testing::Pair(Not(HasSubstr(".verigate")),
                                                    ::testing::EndsWith("mine\n"))))
          << path << " " << number;
      ASSERT_THAT(files(), Not(Contains(::testing::Key(HasSubstr(".verigate")))))
          << path << " " << number;
    }
  }
}

TEST_P(KilledFix, TheNextCommandFinishesItAndSparesLaterEdits) {
  reset();
  apply_and_be_killed();
  write_file(workspace.root / "a.txt", "mine\n");
  launch.cwd = workspace.root;
  EXPECT_THAT(sh("verigate fingerprint"),
              exits(0, "finished now, but for the files that were edited since: a.txt"));
  EXPECT_EQ(ok("cat a.txt src/f; ls -A"), "mine\nnew\na.txt\nnew\nsrc");
  EXPECT_EQ(ok("verigate fix --undo >&2; cat a.txt src/b.txt; ls -A"), "mine\ntwo\na.txt\nsrc");
  EXPECT_EQ(sh("verigate fingerprint").err, "");
}

}  // namespace
}  // namespace verigate::testing
