#include <gmock/gmock.h>

#include "receipts/junit.hpp"
#include "receipts/junit_reader.hpp"
#include "receipts/text.hpp"
#include "tests/support/sample_record.hpp"

namespace verigate::receipts {
namespace {

using ::testing::HasSubstr;
using testing::passing_record;

TEST(Junit, RepeatsAFailuresMessageInItsBody) {
  RunRecord record = passing_record();
  record.checks[0] = {
      .name = "a", .status = Status::kFailed, .reason = Reason::kCheckFailed, .exit_code = 2};
  conclude(record);
  const std::string report = write_junit(record, {{"a", "<b>&\x01"}});
  EXPECT_THAT(report, HasSubstr(R"(failures="1")"));
  EXPECT_THAT(report, HasSubstr(">failed: exit 2</failure>"));
  EXPECT_THAT(report, HasSubstr(R"(<system-out>&lt;b&gt;&amp;\x01</system-out>)"));
}

TEST(Junit, ARunThatStoppedBetweenChecksDoesNotReadAsAPass) {
  RunRecord record = passing_record();
  record.reason = Reason::kInterrupted;
  conclude(record);
  EXPECT_THAT(write_junit(record, {}), HasSubstr(R"(errors="1")"));
}

TEST(Junit, BoundsEachLog) {
  EXPECT_LT(write_junit(passing_record(), {{"a", std::string(10'000'000, 'x')}}).size(), 300'000U);
}

TEST(Text, SpellsOutWhatMayNotStand) {
  EXPECT_EQ(printable("é\t\n\033\xFF\xC2\x9B"), "é\t\n\\x1B\\xFF\\xC2\\x9B");
  EXPECT_EQ(one_line("a\nb"), "a\\x0Ab");
  EXPECT_EQ(shell_word("it's $x"), R"('it'\''s $x')");
  EXPECT_EQ(shell_word(""), "''");
}

TEST(Text, Durations) {
  using namespace std::chrono_literals;
  EXPECT_EQ(join({format_duration(40ms), format_duration(1250ms), format_duration(185s),
                  format_duration(2h)},
                 " "),
            "40ms 1.2s 3m05s 2h00m");
}

TEST(Junit, ReadsTimesWithEitherKindOfComma) {
  const auto cases =
      read_junit(R"(<testsuite><testcase time="0,25"/><testcase time="1,234.5"/></testsuite>)");
  EXPECT_EQ(cases.at(0).time.count(), 250);
  EXPECT_EQ(cases.at(1).time.count(), 1'234'500);
}

TEST(Text, EveryByteIsJudgedWhereverItStands) {
  for (int code = 0; code < 256; ++code) {
    const bool plain = (code >= ' ' && code <= '~') || code == '\n' || code == '\t';
    for (const std::size_t at : {0U, 63U, 64U, 129U}) {
      std::string text(130, '.');
      text[at] = static_cast<char>(code);
      ASSERT_EQ(is_plain(text), plain) << code;
      ASSERT_EQ(printable(text) == text, plain) << code;
    }
  }
}

}  // namespace
}  // namespace verigate::receipts
