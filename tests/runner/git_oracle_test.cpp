#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "runner/fingerprint/uncommitted.hpp"
#include "sandbox/os/split.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::runner {
namespace {

// Generates repositories and asks both the gate and the git program about them.

using testing::write_file;
using Words = std::vector<std::string>;

std::string pick(const Words& choices) { return *rc::gen::elementOf(choices); }
int up_to(int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, most + 1)); }

std::string any_folder() {
  std::string folder;
  for (int depth = up_to(3); depth > 0; --depth) folder += pick({"a/", "b/", "ab/", "d.x/", "B/"});
  return folder;
}

std::string any_file() {
  return any_folder() + pick({"f", "g", "f.x", "g.y", "F.X", "f ", " f", "#f", "!f", "*", "[f]",
                              "f\\", "\xFF", "f\ng", "aa"});
}

// No literal start is followed by `**`: there, git 2.39 differs from its own manual.
std::string any_pattern() {
  const Words parts = {
      "a",      "b",   "ab",   "f",    "g",    "*",   "*",    "**",    "**",     "*.x",
      "*.y",    "?",   "f*",   "a*",   "?**",  "**b", "[ab]", "[!a]",  "[a-f]*", "[[:upper:]]*",
      "[]f[]*", "[f",  "\\*",  "\\#f", "\\!f", "#f",  "f\\ ", "f\\\\", "f\\",    "\\[f]",
      " f",     "f?g", "\xFF", "d.x"};
  std::string pattern = pick({"", "", "", "!", "!"}) + pick({"", "", "/"}) + pick(parts);
  for (int more = up_to(4) - 2; more > 0; --more) pattern += "/" + pick(parts);
  return pattern + pick({"", "", "", "/"}) + pick({"", "", "", "  "});
}

std::string any_ignore_file() {
  std::string text = pick({"", "", "", "\xEF\xBB\xBF"});
  for (int lines = up_to(5); lines > 0; --lines) text += any_pattern() + pick({"\n", "\n", "\r\n"});
  return text + pick({"", any_pattern()});
}

class Repository {
 public:
  Repository() {
    git("git init -q --template= .; git config user.name T; git config user.email t@example.org");
  }

  std::string git(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    testing::Launch launch = {.cwd = root()};
    launch.env.insert(env_.begin(), env_.end());
    const testing::Ran ran = testing::shell(script, launch);
    if (ran.status != 0) RC_FAIL(ran.text());
    return ran.out;
  }

  [[nodiscard]] const fs::path& root() const { return scratch_.path(); }

  [[nodiscard]] Baseline baseline() const {
    return take_baseline({.root = root(), .repository = git::locate_at(root())}, env_,
                         {.with_sha1 = true});
  }

 private:
  testing::Scratch scratch_;
  Environment env_ = {
      {"HOME", "/nonexistent"}, {"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_LITERAL_PATHSPECS", "1"}};
};

std::set<std::string> names_in(const std::string& listing) {
  const Words names = os::split(listing, '\0');
  return {names.begin(), names.end()};
}

/// RC_PARAMS chooses another seed or more cases.
bool holds(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=150", 0);
  return rc::check(property);
}

TEST(GitOracle, AgreesOnWhichFilesCount) {
  EXPECT_TRUE(holds([] {
    const Repository repository;
    const fs::path& root = repository.root();
    std::string forced;
    for (int files = 10 + up_to(30); files > 0; --files) {
      const std::string path = any_file();
      write_file(root / path, "x");
      if (up_to(9) == 9) forced += path + '\0';
    }
    for (int lists = up_to(4); lists >= 0; --lists)
      write_file(root / (lists == 0 ? "" : any_folder()) / ".gitignore", any_ignore_file());
    write_file(root / ".git/info/exclude", any_ignore_file());
    write_file(root / ".git/global", any_ignore_file());
    write_file(root / ".git/forced", forced);
    const std::string listing = repository.git(
        "git config core.excludesFile $PWD/.git/global; git update-index --add -z --stdin < "
        ".git/forced;"
        "git ls-files -z --cached --others --exclude-standard");
    std::set<std::string> covered;
    for (const Baseline baseline = repository.baseline();
         const File& file : baseline.snapshot.files)
      covered.insert(file.path);
    RC_LOG() << repository.git(
        "find . -name .gitignore -o -name exclude -o -name global | xargs tail -v | cat -A");
    RC_ASSERT(covered == names_in(listing));
  }));
}

// `git status` calls a file of another size modified without converting it, so `git diff` is asked.
// A file with exactly its blob's bytes is clean to the gate; git's answer depends on timestamps.
constexpr const char* kListDirty = R"sh(
  git ls-files -z | xargs -0 touch -ch -d @1
  git diff --no-renames --cached --name-only -z
  git ls-files -z --others
  for name in $(git diff --no-renames --numstat | cut -f3); do
    test -z "$(git diff --summary -- $name)" -a ! -L $name &&
      test $(git hash-object --no-filters $name) = $(git rev-parse :$name) || printf '%s\0' $name
  done)sh";

TEST(GitOracle, AgreesOnWhatIsDirty) {
  EXPECT_TRUE(holds([] {
    const Repository repository;
    const Words contents = {R"(x\n)",    R"(x\r\n)",   R"(y\n)",   R"(x\r\nx\n)", R"(x\rx\r\n)",
                            R"(x\rx\n)", R"(\0x\r\n)", R"(\0x\n)", R"(\1\2\r\n)", R"(\1\2\n)",
                            ""};
    const auto write = [&](const std::string& name) {
      return "rm -f " + name + "; printf '" + pick(contents) + "' > " + name + "\n";
    };
    const auto configure = [] {
      return "git config core.autocrlf " + pick({"false", "true", "input"}) +
             "; git config core.fileMode " + pick({"true", "false"}) + "; echo '? " +
             pick({"", "text", "-text", "text=auto", "eol=crlf", "text=auto eol=lf", "binary",
                   "crlf=input"}) +
             "' > .gitattributes; git add .gitattributes\n";
    };
    const Words names = {"a", "b", "c", "d", "e"};
    std::string script = configure();
    for (const std::string& name : names) script += write(name);
    script += "git add -A; git commit -qm first\n" + pick({"", configure()});
    for (int steps = up_to(6); steps > 0; --steps) {
      const std::string name = pick(names);
      script +=
          pick({write(name), write(name), write(name), write("new"), "rm -f " + name,
                "test -L " + name + " || chmod -f +x " + name + " || true", "ln -sf x " + name,
                "git add -A", "git rm -qf --cached --ignore-unmatch " + name, "git add -N ."}) +
          "\n";
    }
    RC_LOG() << script;
    const std::string listing = repository.git(script + kListDirty);
    std::set<std::string> dirty;
    for (const auto& [path, how] : find_uncommitted(repository.baseline())) dirty.insert(path);
    RC_ASSERT(dirty == names_in(listing));
  }));
}

}  // namespace
}  // namespace verigate::runner
