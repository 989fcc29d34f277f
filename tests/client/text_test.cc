#include "client/format/text.h"

#include <fcntl.h>

#include <cstdlib>
#include <limits>

#include "client/format/csv.h"
#include "client/format/table.h"
#include "proto/common/process.h"
#include "proto/common/quantity.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, NothingThatCommandsATerminalPassesThrough) {
  EXPECT_EQ(Printable("a\x1b[2Jb\r\n"), R"(a\x1b[2Jb\x0d\x0a)");
  EXPECT_EQ(Printable("\xc2\x9b|\x9b|\x7f"), R"(\x9b|\x9b|\x7f)");
  EXPECT_EQ(Printable(std::string({'\xe2', '\x80', '\xae'})), "\\u202e");
  EXPECT_EQ(Printable("overlong \xc0\x9b, cut \xe2\x82"), R"(overlong \xc0\x9b, cut \xe2\x82)");
  EXPECT_EQ(Printable("12 µs 漢 🙂"), "12 µs 漢 🙂");
  EXPECT_EQ(PrintableLines("a\r\n\tb\a\n\n", "> "), "> a\n> \tb\\x07");
}

TEST(Text, WrapsAtBreaksAndAnywhereIfItMust) {
  EXPECT_THAT(Wrap("one two three", 8, 2), ElementsAre("one two", "  three"));
  EXPECT_THAT(Wrap("µµµµµ", 2, 0), ElementsAre("µµ", "µµ", "µ"));
  EXPECT_EQ(Paragraph("one two three\nfour", {.width = 12}, "[1] "),
            "[1] one two\n    three\n    four\n");
}

TEST(Quantity, HasThreeDigitsAndAFittingUnit) {
  EXPECT_EQ(Quantity(12.44e-6, "s"), "12.4 µs");
  EXPECT_EQ(Quantity(999.7e-6, "s"), "1.00 ms");
  EXPECT_EQ(Quantity(99.97e-9, "s"), "100 ns");
  EXPECT_EQ(Quantity(1234, "s"), "1234 s");
  EXPECT_EQ(Quantity(2.5e12, "B/s"), "2.50 TB/s");
  EXPECT_EQ(Quantity(660e12, "FLOP/s"), "660 TFLOP/s");
  EXPECT_EQ(Quantity(48 * 1024, "B"), "48 KiB");
  EXPECT_EQ(Quantity(0.83, "fraction"), "83.0%");
  EXPECT_EQ(Quantity(1234567, "blocks"), "1234567 blocks");
  EXPECT_EQ(SignedQuantity(-1.3e-6, "s"), "-1.30 µs");
  EXPECT_EQ(SignedQuantity(8, ""), "+8");
}

TEST(Quantity, NeitherAChangeNorAMarginRoundsToNothing) {
  EXPECT_EQ(Change(-0.105), "-10.5%");
  EXPECT_EQ(Change(2e-5), "+0.002%");
  EXPECT_EQ(Margin(Parse<v1::Interval>("low: 0.9999 high: 1.0001")), "±0.1%");
  EXPECT_EQ(Margin(Parse<v1::Interval>("low: 9.8 high: 10.2"), 10), "±2.0%");
  EXPECT_EQ(Margin(Parse<v1::Interval>("low: -1 high: 1"), 0), "");
}

TEST(Csv, TextStaysText) {
  Csv csv("h");
  csv.Text("=1+1").Text(" @x").Text("-a,\"b\"").Text("a;=b").Text("\x1b[m").Number(-1).EndRow();
  EXPECT_EQ(csv.text(), "h\n'=1+1,' @x,\"'-a,\"\"b\"\"\",\"a;=b\",\\x1b[m,-1\n");
}

TEST(Csv, NumbersReadBackExactly) {
  for (const double number : {0.1 + 0.2, 1.0 / 3e9, std::numeric_limits<double>::max()}) {
    EXPECT_EQ(std::strtod(Csv("").Number(number).text().c_str(), nullptr), number);
  }
}

Table TwoCases() {
  Table table({{"case", Column::Kind::kCase},
               {"empty"},
               {"time", Column::Kind::kNumber},
               {"bandwidth", Column::Kind::kNumber, 1}});
  table.Add({{"softmax/warp/cols=256,dtype=f32,rows=4096,warps=4"}, {}, {"4.10 µs"}, {"1.2 TB/s"}});
  table.Add({{"softmax/warp/cols=1024,dtype=f32,rows=4096,warps=8"}, {}, {"112 µs", Colour::kRed}});
  return table;
}

TEST(Table, IsAlignedAndPlainWithoutATerminal) {
  EXPECT_EQ(TwoCases().Render({}),
            R"(case                                                   time  bandwidth
softmax/warp/cols=256,dtype=f32,rows=4096,warps=4   4.10 µs   1.2 TB/s
softmax/warp/cols=1024,dtype=f32,rows=4096,warps=8   112 µs
)");
  EXPECT_THAT(TwoCases().Render({.colour = true}), HasSubstr("warps=8   \x1b[31m112 µs\x1b[0m\n"));
}

TEST(Table, FirstSaysOnceWhatAllCasesShare) {
  EXPECT_EQ(TwoCases().Render({.width = 50}), R"(softmax: dtype=f32, rows=4096
case                       time  bandwidth
warp/cols=256,warps=4   4.10 µs   1.2 TB/s
warp/cols=1024,warps=8   112 µs
)");
}

TEST(Table, FitsAnyWidthAndKeepsWhatTellsCasesApart) {
  for (std::size_t width = 22; width < 80; ++width) {
    const std::string text = TwoCases().Render({.width = width});
    for (const std::string& line : Split(text, '\n')) EXPECT_LE(Width(line), width) << text;
    // A column that has to leave is still named.
    for (const char* part :
         {"cols=256", "cols=1024", "warps=4", "warps=8", "112 µs", "bandwidth"}) {
      EXPECT_THAT(text, HasSubstr(part));
    }
  }
}

TEST(Style, HasColourOnlyOnATerminalAndWithoutNoColor) {
  const Fd terminal(::posix_openpt(O_RDWR | O_NOCTTY));
  ASSERT_TRUE(terminal);
  ::setenv("TERM", "xterm", 1);
  ::setenv("NO_COLOR", "", 1);
  EXPECT_TRUE(StyleOf(terminal.get()).colour);
  EXPECT_FALSE(StyleOf(Pipe().write.get()).colour);
  ::setenv("NO_COLOR", "1", 1);
  EXPECT_FALSE(StyleOf(terminal.get()).colour);
}

}  // namespace
}  // namespace gpubench::client
