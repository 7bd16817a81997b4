#include "runner/git/notes.hpp"

#include <gmock/gmock.h>

#include "receipts/receipt.hpp"
#include "tests/support/sample_record.hpp"

namespace verigate::runner::git {
namespace {

using ::testing::ElementsAre;

/// A line for each run that started from `first` to before `end`.
std::string runs_between(std::int64_t first, std::int64_t end) {
  static const receipts::Key kKey = receipts::Key::parse(std::string(32, 'k'));
  std::string note;
  for (std::int64_t second = first; second < end; ++second) {
    receipts::RunRecord record = testing::passing_record();
    record.started_at += std::chrono::seconds(second);
    std::string line = write_receipt(record, kKey);
    std::erase(line, '\n');
    note += line + "\n";
  }
  return note;
}

TEST(Notes, LinesAreMergedInOrderWithoutRepeats) {
  EXPECT_THAT(merged_lines({"b\r\n\na\n", "a\n  \nc"}), ElementsAre("b", "a", "c"));
}

TEST(Notes, EveryCloneKeepsTheSameLatestReceipts) {
  const std::string early = runs_between(1, 130);
  const std::string late = runs_between(130, 259);
  const auto wanted = merged_lines({early.substr(runs_between(1, 3).size()), late});
  ASSERT_EQ(wanted.size(), 256);
  EXPECT_TRUE(merged_lines({early, late, "~junk\n{\"junk\"}"}) == wanted);
  EXPECT_TRUE(merged_lines({late, early}) == wanted);
  EXPECT_TRUE(merged_lines({late, early, runs_between(9'000'000'000, 9'000'000'002)}) == wanted);
}

}  // namespace
}  // namespace verigate::runner::git
