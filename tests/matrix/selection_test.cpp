#include "matrix/selection.hpp"

#include <gmock/gmock.h>

#include "matrix/loader.hpp"

namespace verigate::matrix {
namespace {

using ::testing::ElementsAre;

TEST(Shards, KeepTiedChecksTogetherAndEvenOutTheRest) {
  const Matrix matrix =
      load("checks: {a: x, b: x, c: x, d: {run: x, needs: [a, c]}, e: x, f: x}", "m");
  EXPECT_THAT(select(matrix, {}, {1, 2}), ElementsAre("a", "c", "d"));
  EXPECT_THAT(select(matrix, {}, {2, 2}), ElementsAre("b", "e", "f"));
  EXPECT_THAT(select(matrix, {"d", "f"}, {2, 2}), ElementsAre("f"));
  for (std::size_t count = 1; count <= 8; ++count) {
    std::string all;
    for (std::size_t index = 1; index <= count; ++index) {
      for (const std::string& name : select(matrix, {}, {index, count})) all += name;
    }
    std::ranges::sort(all);
    EXPECT_EQ(all, "abcdef");
  }
}

TEST(Needs, NameAnEarlierCheck) {
  for (const char* text : {"checks: {a: {run: x, needs: a}}",
                           "checks: {a: {run: x, needs: b}, b: x}", "needs: a\nchecks: {a: x}"})
    EXPECT_THROW(load(text, "m"), MatrixError);
}

}  // namespace
}  // namespace verigate::matrix
