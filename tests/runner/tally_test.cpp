#include "runner/check/tally.hpp"

#include <gmock/gmock.h>

namespace verigate::runner {
namespace {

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

}  // namespace

}  // namespace verigate::runner
