#include "runner/git/index_file.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "tests/support/process.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::runner::git {
namespace {

class IndexFile : public ::testing::Test {
 protected:
  void SetUp() override {
    git(R"(git init -q --template= .; long=$(printf 'x%.0s' $(seq 200)); mkdir -p d/$long
           for name in a ab abcdefg d/$long/f $'\xff\n' later skipped assumed z; do echo $name > "$name"; done
           chmod +x ab; ln -s a link; git add -A; git rm -q --cached later; git write-tree)");
  }

  void git(const std::string& script) const {
    ASSERT_EQ(testing::shell(script, {.cwd = root()}).status, 0) << script;
  }
  [[nodiscard]] const fs::path& root() const { return scratch_.path(); }
  [[nodiscard]] std::string bytes() const { return testing::read_file(root() / ".git/index"); }

  void expect_as_git_lists_it() const {
    const auto text_of = [](const std::vector<Entry>& entries) {
      std::ostringstream text;
      for (const Entry& entry : entries) {
        text << entry.path << octal(entry.mode) << entry.id.hex() << entry.conflicted
             << entry.skip_worktree << entry.intent_to_add << entry.assume_unchanged << ' '
             << entry.stamp.ctime_seconds << entry.stamp.ctime_nanoseconds << entry.stamp.inode
             << entry.stamp.size << '\n';
      }
      return text.str();
    };
    EXPECT_EQ(text_of(parse_index(bytes()).value()),
              text_of(read_with_program("/usr/bin/git", locate_at(root()).value(), {})->index()));
  }

 private:
  testing::Scratch scratch_;
};

TEST_F(IndexFile, ReadsEachVersionAsGitDoes) {
  expect_as_git_lists_it();
  git(R"(git add -N later; git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed; id=$(git rev-parse :a)
         printf "100644 $id 1\tc\n100644 $id 2\tc\n160000 $id 0\tmodule\n" | git update-index --index-info)");
  ASSERT_EQ(bytes().at(7), 3);
  expect_as_git_lists_it();
  git("git update-index --index-version 4");
  ASSERT_EQ(bytes().at(7), 4);
  expect_as_git_lists_it();
}

TEST_F(IndexFile, NeedsNoChecksumWhereGitWroteNone) {
  std::string skipped = bytes();
  skipped.replace(skipped.size() - 20, 20, 20, '\0');
  EXPECT_EQ(parse_index(skipped).value().size(), parse_index(bytes()).value().size());
}

TEST_F(IndexFile, LeavesToGitWhatIsDamagedOrSplit) {
  const std::string whole = bytes();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(~flipped[at]);
    ASSERT_FALSE(parse_index(flipped) || parse_index(whole.substr(0, at))) << at;
  }
  git("git update-index --split-index");
  EXPECT_FALSE(parse_index(bytes()));
  EXPECT_THAT(read_index_file(root() / "absent"), ::testing::Optional(::testing::IsEmpty()));
}

}  // namespace

}  // namespace verigate::runner::git
