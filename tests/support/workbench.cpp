#include "tests/support/workbench.hpp"

#include <unistd.h>

#include "receipts/envelope.hpp"
#include "receipts/receipt.hpp"
#include "receipts/text.hpp"

namespace verigate::testing {
namespace {

constexpr const char* kSetUp = R"(
  mkdir -p repo/src home
  git config --global user.name Test
  git config --global user.email test@example.org
  git config --global init.defaultBranch main
  git config --global protocol.file.allow always
  cd repo
  git init -q --template=
  mkdir .git/info .git/hooks
  echo one > a.txt
  echo two > src/b.txt
  echo build/ > .gitignore
  git add -A
  git commit -qm first)";

/// VERIGATE_TEST_PROGRAMS names a folder, open to every user, that stands for the build folder.
/// VERIGATE_TEST_PROGRAM names another build of verigate alone.
void provide_programs(const fs::path& bin) {
  const fs::path installed =
      sandbox::value_of(sandbox::current_environment(), "VERIGATE_TEST_PROGRAMS");
  const std::string other =
      sandbox::value_of(sandbox::current_environment(), "VERIGATE_TEST_PROGRAM");
  fs::create_directory(bin);
  for (const fs::path& program :
       {fs::path(other.empty() ? VERIGATE_PROGRAM : other), fs::path(ATTEMPT_PROGRAM),
        fs::path(ATTEMPT_PROGRAM).replace_filename("without")}) {
    if (installed.empty()) {
      // Copied, because another user may not be able to reach the build folder.
      fs::copy(program, bin);
    } else {
      fs::create_symlink(installed / program.filename(), bin / program.filename());
    }
  }
}

}  // namespace

::testing::Matcher<Ran> exits(int status, const std::string& text) {
  return AllOf(::testing::Field("status", &Ran::status, status),
               ::testing::Property("text", &Ran::text, HasSubstr(text)));
}

void Workbench::SetUp() {
  if (GetParam() == User::kRoot && geteuid() != 0) GTEST_SKIP() << "needs root";
  const fs::path bin = bench.path() / "bin";
  provide_programs(bin);
  launch = {.cwd = bench.path(),
            .env = {{"PATH", bin.native() + ":/usr/local/bin:/usr/bin:/bin"},
                    {"HOME", bench.path() / "home"},
                    {"BENCH", bench.path()},
                    {"LANG", "C.UTF-8"},
                    {"GIT_CONFIG_NOSYSTEM", "1"}}};
  if (GetParam() == User::kOrdinary && geteuid() == 0) {
    const std::string id = std::to_string(kOtherUser);
    ok("chmod -R a+rX bin; chown -hR " + id + ":" + id + " .");
    launch.user = kOtherUser;
  }
  ok(kSetUp);
  launch.cwd = repo;
  if (!needs_namespaces()) return;
  const Ran trial = sh("unshare -Urnmpf --mount-proc true");
  if (trial.status == 0) return;
  if (sandbox::value_of(sandbox::current_environment(), "VERIGATE_TEST_ALLOW_SKIP") == "1")
    GTEST_SKIP() << "this host forbids user namespaces";
  FAIL() << "this host forbids user namespaces; VERIGATE_TEST_ALLOW_SKIP=1 skips the tests that "
            "need them. "
         << trial;
}

std::string Workbench::ok(const std::string& script) const {
  Ran ran = sh(script);
  EXPECT_THAT(ran, exits(0)) << script;
  if (ran.out.ends_with('\n')) ran.out.pop_back();
  return ran.out;
}

void Workbench::write(const std::string& path, const std::string& text) const {
  const fs::path file = launch.cwd / path;
  ok("mkdir -p " + quote(file.parent_path()) + "; : > " + quote(file));
  write_file(file, text);
}

void Workbench::commit(const std::string& script) const {
  ok(script + "\ngit add -A; git commit -q --allow-empty -m more");
}

void Workbench::matrix(const std::string& text) const {
  write("verigate.yml", text);
  commit();
}

Ran Workbench::gate(const std::string& command, const std::string& flags) const {
  return sh("verigate run " + flags + " --check c " + quote(command));
}

std::string Workbench::inside(const std::string& command, const std::string& flags) const {
  EXPECT_THAT(gate(command, flags), exits(0)) << command;
  return ok("cat .verigate/logs/c.log");
}

receipts::RunRecord Workbench::record(const std::string& folder) const {
  return record_of(receipts::read_envelope(read_file(launch.cwd / folder / "receipt.json")));
}

std::vector<std::string> Workbench::changes() const {
  std::vector<std::string> found;
  for (const receipts::CheckRecord& check : record().checks) {
    for (const receipts::Change& change : check.changes) {
      found.push_back(name_of(change.kind) + " " + change.path);
    }
  }
  return found;
}

std::string Workbench::fingerprint_by_git() const {
  return ok(R"(T=$(mktemp -d -p "$BENCH"); git init -q --bare --object-format=sha256 "$T"
               git --git-dir="$T" --work-tree=. add -A && git --git-dir="$T" write-tree)");
}

bool Workbench::has_program(const std::string& name) const {
  return sh("command -v " + quote(name)).status == 0;
}

User this_user() { return geteuid() == 0 ? User::kRoot : User::kOrdinary; }

std::string name_of_user(const ::testing::TestParamInfo<User>& info) {
  return info.param == User::kRoot ? "Root" : "User";
}

std::string quote(const std::string& text) { return receipts::shell_word(text); }

}  // namespace verigate::testing
