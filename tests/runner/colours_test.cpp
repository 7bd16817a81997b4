#include "runner/output/colours.hpp"

#include <gmock/gmock.h>

namespace verigate::runner {
namespace {

/// The same, however the stream is cut.
std::string shown(std::string_view raw) {
  PlainText plain;
  const std::string log = plain.feed(raw);
  Colours whole;
  whole.learn(raw);
  Colours in_pieces;
  for (const char& byte : raw) in_pieces.learn({&byte, 1});
  const std::string lines = log.ends_with('\n') ? log : log + "\n";
  std::string text = whole.paint(lines);
  EXPECT_EQ(in_pieces.paint(lines), text);
  return text;
}

TEST(Colours, AreKeptAsTheyWereWritten) {
  for (const std::string line :
       {"plain\n", "a \033[31mred\033[0m word\n", "\033[1;38;5;208mé\033[m\n",
        "\033[48;2;1;2;3mx\033[49m\n", "\033[38:5:8mx\033[39m\n", "\033[01;32mx\033[00m\n"})
    EXPECT_EQ(shown(line), line);
}

TEST(Colours, NeverOutlastALine) {
  EXPECT_EQ(shown("\033[31ma\nb\033[39m\nc\n"), "\033[31ma\033[0m\n\033[31mb\033[39m\nc\n");
  EXPECT_EQ(shown("\033[1mno end"), "\033[1mno end\033[0m\n");
}

TEST(Colours, NoOtherSequenceGetsThrough) {
  EXPECT_EQ(shown("\033[2J\033[1A\033]0;title\a\033[?25l\033[32mx\033[K\033[0m\n"),
            "\033[32mx\033[0m\n");
  EXPECT_EQ(shown("\033[8mhidden \033[5;31mblinking\033[0m\n"), "hidden \033[31mblinking\033[0m\n");
  EXPECT_EQ(shown("\033[>4;2mx\033c\n"), "x\\x1Bc\n");
}

TEST(Colours, ALineThatRedactionChangedIsShownAsInTheLog) {
  Colours colours;
  colours.learn("key \033[31mhun\033[32mter2\033[0m\n\033[31mnext\033[0m\n");
  EXPECT_EQ(colours.paint("key [REDACTED]\nnext\n"), "key [REDACTED]\n\033[31mnext\033[0m\n");
}

TEST(Colours, EqualLinesKeepTheirOwn) {
  const std::string lines = "x\n\033[31mx\033[0m\nx\n\033[32mx\033[0m\n";
  EXPECT_EQ(shown(lines), lines);
}

}  // namespace
}  // namespace verigate::runner
