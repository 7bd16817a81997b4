// Follows the guide pages as a reader would, so that they cannot drift from the program.

#include <cctype>
#include <set>

#include <re2/re2.h>

#include "sandbox/os/split.hpp"
#include "tests/support/examples.hpp"

namespace verigate::testing {
namespace {

std::string manual_page(const std::string& name) {
  return read_file(fs::path(SOURCE_FOLDER) / "docs" / name);
}

/// The first group of every match.
std::vector<std::string> captures_in(const std::string& text, const RE2& pattern) {
  std::vector<std::string> found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

std::string recipe_called(const std::string& title) {
  const std::string page = manual_page("recipes.md");
  const std::size_t start = page.find("\n## " + title + "\n");
  if (start == std::string::npos) return "";
  return page.substr(start, page.find("\n## ", start + 1) - start);
}

/// The lines that are not blank, less what differs from one run to the next.
std::vector<std::string> steady_lines(std::string text) {
  RE2::GlobalReplace(&text, R"(\d{4}-\d\d-\d\dT[\d:]+Z)", "DATE");
  RE2::GlobalReplace(&text, R"(\b[0-9a-f]{12}\b)", "DIGEST");
  RE2::GlobalReplace(&text, R"(\b(?:\d+m ?)?[\d.]+m?s\b)", "TIME");
  RE2::GlobalReplace(&text, " +", " ");
  std::vector<std::string> lines = sandbox::os::split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line == "..."; });
  return lines;
}

int status_implied_by(const std::string& shown) {
  if (RE2::PartialMatch(shown, "(?m)^INVALID ")) return 3;
  return RE2::PartialMatch(shown, "(?m)^(?:FAILED|REJECTED) ") ? 1 : 0;
}

class Recipes : public ExampleBench {
 protected:
  /// Commits each matrix in the text and types each command, in the order shown.
  void follow(const std::string& text) const {
    int typed = 0;
    re2::StringPiece rest(text);
    const RE2 block("(?s)```(\\w+)\n(.*?)```");
    for (std::string kind, body; RE2::FindAndConsume(&rest, block, &kind, &body);) {
      if (kind == "yaml" && RE2::PartialMatch(body, "(?m)^checks:")) matrix(body);
      if (kind != "console") continue;
      for (const std::string& turn : captures_in(body, R"(\$ (.*\n(?:[^$\n].*\n|\n)*))")) {
        const std::size_t end = turn.find('\n');
        type(turn.substr(0, end), turn.substr(end + 1));
        ++typed;
      }
    }
    EXPECT_GT(typed, 0);
  }

  /// For a recipe that stands in for a test of the example's own matrix.
  void expect_the_matrix_of(const std::string& example) const {
    EXPECT_THAT(read_file(fs::path(SOURCE_FOLDER) / "examples" / example / "verigate.yml"),
                ::testing::EndsWith(read_file(launch.cwd / "verigate.yml")));
  }

  void add_origin() const {
    ok("git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin main");
  }

 private:
  void type(const std::string& command, const std::string& shown) const {
    const Ran ran = sh("set +e; exec 2>&1; " + command);
    EXPECT_THAT(ran, exits(status_implied_by(shown))) << command;
    const std::vector<std::string> printed = steady_lines(ran.out);
    auto next = printed.begin();
    for (const std::string& line : steady_lines(shown)) {
      next = std::find(next, printed.end(), line);
      ASSERT_TRUE(next != printed.end()) << command << "\ndid not print\n" << line << "\n" << ran;
      ++next;
    }
  }
};
FOR_THIS_USER(Recipes);

TEST_P(Recipes, GettingStarted) {
  ENTER_EXAMPLE("make");
  commit("rm verigate.yml");
  follow(manual_page("getting-started.md"));
  EXPECT_EQ(ok("git status --porcelain"), "");
}

TEST_P(Recipes, Node) {
  ENTER_EXAMPLE("vitest");
  follow(recipe_called("Node.js"));
  EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr("joins words with dashes"));
}

TEST_P(Recipes, NodeWithASetUpStep) {
  ENTER_EXAMPLE("pnpm");
  ok("rm -r node_modules; echo offline=true > ~/.npmrc");
  follow(recipe_called("Node.js, from a fresh clone"));
  EXPECT_FALSE(fs::exists(launch.cwd / "node_modules"));
}

TEST_P(Recipes, Python) {
  ENTER_EXAMPLE("python");
  follow(recipe_called("Python"));
  EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr("test_over_loopback"));
}

TEST_P(Recipes, PythonWithASetUpStep) {
  ENTER_EXAMPLE("uv");
  ok("rm -r .venv; mkdir -p ~/.config/uv; echo 'offline = true' > ~/.config/uv/uv.toml");
  follow(recipe_called("Python, from a fresh clone"));
  EXPECT_FALSE(fs::exists(launch.cwd / ".venv"));
}

TEST_P(Recipes, Go) {
  ENTER_EXAMPLE("go");
  follow(recipe_called("Go"));
  EXPECT_EQ(ok("git status --porcelain"), "");
}

TEST_P(Recipes, Rust) {
  ENTER_EXAMPLE("rust");
  follow(recipe_called("Rust"));
  EXPECT_THAT(ok("cat .verigate/logs/test.log"), HasSubstr("notices_a_wrong_digit ... ok"));
}

TEST_P(Recipes, CMake) {
  ENTER_EXAMPLE("cmake");
  follow(recipe_called("CMake"));
  EXPECT_THAT(ok("cat .verigate/junit.xml"), HasSubstr("name=\"ring\""));
}

TEST_P(Recipes, Database) {
  ENTER_EXAMPLE("postgres");
  follow(recipe_called("A database"));
  expect_the_matrix_of("postgres");
  commit("sed -i 's/ CHECK (balance >= 0)//' schema.sql");
  EXPECT_THAT(sh("verigate run --only schema"), exits(1, "an overdraft is refused"));
}

TEST_P(Recipes, Monorepo) {
  ENTER_EXAMPLE("monorepo");
  follow(recipe_called("A monorepo"));
  expect_the_matrix_of("monorepo");
}

TEST_P(Recipes, SignOff) {
  ENTER_EXAMPLE("make");
  add_origin();
  follow(recipe_called("Signing off"));
  EXPECT_THAT(sh("git clone -q -b change ../origin ../job; cd ../job; "
                 "XDG_STATE_HOME=$BENCH/job-state verigate auto --base main"),
              exits(0, "Signed by laptop"));
}

TEST_P(Recipes, CodingAgent) {
  ENTER_EXAMPLE("make");
  add_origin();
  const std::string recipe = recipe_called("A coding agent");
  follow(recipe);
  const std::vector<std::string> hooks = captures_in(recipe, "\"command\": \"([^\"]+)\"");
  ASSERT_EQ(hooks.size(), 1);
  EXPECT_THAT(sh("echo 'checks: {test: \"true\"}' > verigate.yml; " + hooks.front()), exits(2));
}

std::string prose_of(const fs::path& page) {
  std::string text = read_file(page);
  RE2::GlobalReplace(&text, "(?s)```.*?```", "");
  return text;
}

/// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  for (std::string heading : captures_in(prose_of(page), "(?m)^#+ (.*)")) {
    RE2::GlobalReplace(&heading, R"([^\w -])", "");
    for (char& letter : heading)
      letter = letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
    anchors.insert(heading);
  }
  return anchors;
}

TEST(ManualPages, EveryRelativeLinkLeadsSomewhere) {
  std::vector<fs::path> pages(fs::directory_iterator(SOURCE_FOLDER "/docs"), {});
  std::erase_if(pages, [](const fs::path& page) { return page.extension() != ".md"; });
  pages.insert(pages.end(), {SOURCE_FOLDER "/README.md", SOURCE_FOLDER "/SECURITY.md"});
  int followed = 0;
  for (const fs::path& page : pages) {
    for (const std::string& link : captures_in(prose_of(page), R"(\]\(([^):]+)\))")) {
      const std::size_t mark = link.find('#');
      const fs::path target = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
      const bool resolves =
          fs::exists(target) &&
          (mark == std::string::npos || anchors_of(target).contains(link.substr(mark + 1)));
      EXPECT_TRUE(resolves) << page << " links to " << link;
      ++followed;
    }
  }
  EXPECT_GT(followed, 100);
}

/// The program's sources, with the literals that continue on another line joined.
std::string program_sources() {
  std::string text;
  for (const char* layer : {"matrix", "receipts", "runner", "sandbox"}) {
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(SOURCE_FOLDER) / layer))
      if (entry.path().extension() == ".cpp") text += read_file(entry);
  }
  RE2::GlobalReplace(&text, "\"\n *\"", "");
  return text;
}

TEST(ManualPages, TroubleshootingQuotesOnlyTheProgramsMessages) {
  const std::string sources = program_sources();
  const std::vector<std::string> messages =
      captures_in(manual_page("troubleshooting.md"), "(?m)^### (.*)");
  EXPECT_GT(messages.size(), 20);
  for (std::string message : messages) {
    // An ellipsis stands for the part that varies.
    RE2::GlobalReplace(&message, " ?'?…'? ?", "\n");
    for (const std::string& part : sandbox::os::split(message, '\n'))
      EXPECT_NE(sources.find(part), std::string::npos) << part;
  }
}

class ReadmePicture : public Workbench {};
FOR_THIS_USER(ReadmePicture);

TEST_P(ReadmePicture, ShowsWhatTheProgramPrintsToday) {
  REQUIRE_PROGRAM("python3");
  REQUIRE_PROGRAM("cc");
  ok("python3 " + quote(SOURCE_FOLDER "/ci/picture.py") + " $BENCH/bin/verigate drawn.svg");
  const auto words_in = [](std::string svg) {
    RE2::GlobalReplace(&svg, "<[^>]*>", "");
    return steady_lines(svg);
  };
  const std::string drawn = read_file(repo / "drawn.svg");
  EXPECT_THAT(drawn, AllOf(ContainsRegex("fill=[^>]*>INVALID"), Not(HasSubstr("/tmp"))));
  EXPECT_EQ(words_in(drawn), words_in(manual_page("failing-run.svg"))) << "Run 'make picture'.";
}

}  // namespace
}  // namespace verigate::testing
