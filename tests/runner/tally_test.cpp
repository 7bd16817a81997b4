#include "runner/check/tally.hpp"

#include <gmock/gmock.h>

namespace verigate::runner {
namespace {

Tally tally_of(std::string_view output) {
  TallyReader reader;
  reader.add(output);
  return reader.finish();
}

TEST(Tally, KnowsTheTerserSummaries) {
  EXPECT_EQ(tally_of("?   \tm/cmd\t[no test files]\n"), Tally::kNoTests);
  EXPECT_EQ(
      tally_of("?   \tm/cmd\t[no test files]\nok  \tm/lib\t0.002s\tcoverage: [no statements]\n"),
      Tally::kSomeTests);
  EXPECT_EQ(tally_of("ok  \tm/lib\t0.002s\tcoverage: 0.0% of statements [no tests to run]\n"),
            Tally::kNoTests);
  EXPECT_EQ(tally_of("..s      [100%]\n"), Tally::kSomeTests);
  EXPECT_EQ(tally_of("all is well\n"), Tally::kUnknown);
}

TEST(Tally, OnlyARunnersOwnCountOutweighsNoTests) {
  const std::string none = "\nRan 0 tests in 0.000s\n";
  for (const char* line :
       {"assets: 12 copied, 3 skipped", "lint: 4 passed", "2 copied, 3 skipped in 0.2s"})
    EXPECT_EQ(tally_of(line + none), Tally::kNoTests) << line;
  for (const char* line : {"==== 3 skipped in 0.02s ====", "1 passed, 2 warnings in 0.1s",
                           "api | == 2 passed in 1.0s ==", "  3 passing (4ms)", "ℹ tests 2",
                           "4 examples, 0 failures", "1..2", "Ok:    1"})
    EXPECT_EQ(tally_of(line + none), Tally::kSomeTests) << line;
  for (const char* line :
       {"0 examples, 0 failures", "0 runs, 0 assertions", "No tests defined.", "1..0", "# tests 0"})
    EXPECT_EQ(tally_of(line), Tally::kNoTests) << line;
}

TEST(Tally, ACargoTargetWithItsOwnHarnessIsATest) {
  const std::string empty =
      "     Running unittests src/lib.rs (target/debug/deps/a-1)\n\nrunning 0 tests\n";
  const std::string own = "     Running tests/table.rs (target/debug/deps/t-2)\nit holds\n";
  const std::string docs = "   Doc-tests a\n\nrunning 0 tests\n";
  EXPECT_EQ(tally_of(empty + empty + docs + "     Running `target/debug/a`\n"), Tally::kNoTests);
  EXPECT_EQ(tally_of(empty + own), Tally::kSomeTests);
  EXPECT_EQ(tally_of(own + empty), Tally::kSomeTests);
  EXPECT_EQ(tally_of(empty + own + docs), Tally::kSomeTests);
}

TEST(Tally, IsTheSameHoweverTheOutputIsSplit) {
  const std::string output = "building\n== no tests ran in 0.01s ==\nnot 1..2\n";
  for (std::size_t at = 0; at < output.size(); ++at) {
    TallyReader reader;
    reader.add(output.substr(0, at));
    reader.add(output.substr(at));
    EXPECT_EQ(reader.finish(), Tally::kNoTests) << at;
  }
}

}  // namespace
}  // namespace verigate::runner
