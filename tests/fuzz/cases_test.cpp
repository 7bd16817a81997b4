#include <gmock/gmock.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::testing {
namespace {

TEST(Fuzzing, TheKeptCasesHold) {
  int count = 0;
  for (const auto& entry : fs::recursive_directory_iterator(SOURCE_FOLDER "/tests/fuzz/cases")) {
    if (!entry.is_regular_file()) continue;
    EXPECT_NO_THROW(fuzz(entry.path().parent_path().filename(), read_file(entry))) << entry;
    ++count;
  }
  EXPECT_GE(count, 7);
}

}  // namespace
}  // namespace verigate::testing
