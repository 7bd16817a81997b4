#include "matrix/values.hpp"

#include <gmock/gmock.h>

namespace verigate::matrix {
namespace {

using namespace std::chrono_literals;

TEST(Values, Durations) {
  for (const char* text : {"90", "90s", "1m30s", "1m 30s", "1.5m", "90000ms"})
    EXPECT_EQ(parse_duration(text, {}), 90s) << text;
  EXPECT_EQ(parse_duration("1.5h", {}), 90min);
  for (const char* text : {"", "0", "-1", "1x", "s", "1m30", "366d", "1e9"})
    EXPECT_THROW(parse_duration(text, {}), MatrixError) << text;
}

TEST(Values, Sizes) {
  EXPECT_EQ(parse_size("4096", {}).bytes, 4096U);
  EXPECT_EQ(parse_size("64K", {}).bytes, 65536U);
  EXPECT_EQ(parse_size("1.5 MiB", {}).bytes, 1572864U);
  EXPECT_EQ(parse_size("2GB", {}).bytes, 2'000'000'000U);
  for (const char* text : {"", "-1", "MiB", "1X"})
    EXPECT_THROW(parse_size(text, {}), MatrixError) << text;
}

TEST(Values, Booleans) {
  EXPECT_TRUE(parse_boolean("Yes", {}));
  EXPECT_FALSE(parse_boolean("false", {}));
  EXPECT_THROW(parse_boolean("maybe", {}), MatrixError);
}

}  // namespace
}  // namespace verigate::matrix
