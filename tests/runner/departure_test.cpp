#include "runner/project/departure.hpp"

#include <gmock/gmock.h>

#include "matrix/loader.hpp"

namespace verigate::runner {
namespace {

std::string departure(const std::string& own) {
  return first_departure(matrix::load("checks: {a: x, b: y}", "m"), matrix::load(own, "m"))
      .value_or("");
}

TEST(Departure, MoreChecksAndFixersAreNone) {
  EXPECT_EQ(departure("# why\nchecks: {new: z, a: {run: x, fix: f}, b: y}"), "");
}

TEST(Departure, AnyOtherDifferenceIsOne) {
  EXPECT_EQ(departure("checks: {a: x}"), "lacks the check 'b'");
  EXPECT_EQ(departure("checks: {a: x, b: y}\nsigners: {me: MCowBQYDK2VwAyEA" +
                      std::string(43, 'Q') + "=}"),
            "changes the signers");
  for (const std::string keys : {"run: z", "run: x, allow-failure: true", "run: x, retries: 5"})
    EXPECT_EQ(departure("checks: {a: {" + keys + "}, b: y}"), "changes the check 'a'");
  for (const std::string line : {"ignore: src", "profile: development", "setup: {s: x}"})
    EXPECT_EQ(departure(line + "\nchecks: {a: x, b: y}"),
              "changes the settings that its checks run under");
}

}  // namespace
}  // namespace verigate::runner
