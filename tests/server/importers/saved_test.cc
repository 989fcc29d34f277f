// A file as people save it gives what the clean one gives.
#include <boost/algorithm/string.hpp>
#include <random>

#include "tests/server/importers/imported.h"

namespace gpubench::importers {
namespace {

using boost::replace_all_copy;
using testing::ElementsAre;

TEST(Saved, EveryFormatMayHaveAMarkOtherLineEndsAndLogLines) {
  for (const auto& file :
       std::filesystem::directory_iterator(GPUBENCH_SOURCE_DIR "/tests/fuzz/seeds/results")) {
    SCOPED_TRACE(file.path());
    const std::string clean = ReadFile(file);
    const bool json = file.path().extension() != ".csv" && file.path().extension() != ".txt";
    const std::string log = "[1/3] starting {warm}\n{not json}\n{\"elapsed\": 3}\n";
    for (const std::string& saved :
         {"\uFEFF" + clean, replace_all_copy(clean, "\n", "\r\n"),
          replace_all_copy(clean, "\n", "\n\n"), "Nightly results\n\n" + clean,
          log + clean + (json ? log : "")}) {
      EXPECT_EQ(Cases(saved), Cases(clean)) << saved;
    }
  }
}

TEST(Saved, NumbersFollowTheRestOfTheirTable) {
  EXPECT_THAT(Cases("name;value;unit\na;1,234;s\nb;0,5;s\nc;1.234;s\n"),
              ElementsAre("a: time 1.234 s lower", "b: time 0.5 s lower", "c: time 1234 s lower"));
  EXPECT_THAT(Cases("name,value,unit\na,\"1,234\",s\nb,0.5,s\nc,1 234.5,s\n"),
              ElementsAre("a: time 1234 s lower", "b: time 0.5 s lower", "c: time 1234.5 s lower"));
}

// Writes a table in one of the ways that spreadsheets and people do.
class Saver {
 public:
  explicit Saver(std::mt19937& random) : random_(random) {}

  std::string Row(const Lines& cells) {
    Lines written;
    for (const std::string& cell : cells) {
      const bool quoted = cell.find_first_of(",;\"") != std::string::npos || Toss();
      written.push_back(quoted   ? '"' + replace_all_copy(cell, "\"", "\"\"") + '"'
                        : Toss() ? " " + cell + " "
                                 : cell);
    }
    return boost::join(written, delimiter_) + (Toss() ? delimiter_ : "") + end_ +
           (Toss() ? delimiter_ + delimiter_ + end_ : "");
  }

  std::string Number(double value) const {
    return replace_all_copy(fmt::format("{:.4f}", value), ".", decimal_comma_ ? "," : ".");
  }
  std::string Word(const std::string& word) { return Toss() ? boost::to_upper_copy(word) : word; }
  bool Toss() { return random_() % 3 == 0; }

 private:
  std::mt19937& random_;
  std::string delimiter_ = std::string(1, ",;\t"[random_() % 3]);
  std::string end_ = std::array{"\n", "\r\n", "\r"}.at(random_() % 3);
  bool decimal_comma_ = Toss();
};

TEST(Saved, RandomTablesReadBackInEveryDialect) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    Saver saver(random);
    const bool wide = saver.Toss();
    std::string text = saver.Toss() ? saver.Row({"Results of March"}) : "";
    text += wide ? saver.Row({"n", fmt::format("tiled ({})", saver.Word("ms"))})
                 : saver.Row({saver.Word("name"), saver.Word("value"), saver.Word("unit")});
    Lines expected;
    for (int i = 0, rows = 1 + static_cast<int>(random() % 5); i < rows; ++i) {
      const double value = static_cast<double>(1 + random() % 99999) / 100;
      const std::string name =
          fmt::format("{}{}", std::array{"a", "b, c", "d;\"e\"", "é"}.at(random() % 4), i);
      text += wide ? saver.Row({std::to_string(i), saver.Number(value)})
                   : saver.Row({name, saver.Number(value), saver.Word("ms")});
      expected.push_back(fmt::format("{}: time {:.6g} s lower",
                                     wide ? fmt::format("tiled/n={}", i) : name, value / 1000));
    }
    SCOPED_TRACE(text);
    ASSERT_EQ(Cases(text), expected);
  }
}

TEST(Tables, WhatCouldBeMisreadIsRefused) {
  using testing::HasSubstr;
  EXPECT_THAT(Refusal("name;value;unit\na;1.950;ns\n"), HasSubstr("could be 1.950 or 1950"));
  EXPECT_THAT(Refusal("name,value,unit\na,100,Gb/s\n"), HasSubstr("bits or bytes"));
  EXPECT_THAT(Refusal("N,Triton (ms)\n1,1\n\nN,Triton (GB/s)\n2,500\n"),
              HasSubstr("line 4: another table"));
}

TEST(Tables, NoRowOrColumnIsTakenForWhatItIsNot) {
  EXPECT_EQ(Cases("name,value,unit\na,1.1,Mops/s\n"), Lines{"a: value 1.1e+06 ops/s higher"});
  EXPECT_EQ(Cases("N,a (s)\n\"1,024.00\",0.5\n2.048E+03,1\n"),
            (Lines{"a/N=1024: time 0.5 s lower", "a/N=2048: time 1 s lower"}));
  EXPECT_EQ(Cases("phase,new (ms)\ntotal,4\n"), Lines{"new/total: time 0.004 s lower"});
  EXPECT_EQ(Cases("M,N,K,Triton\n1,2,3,4\n", "units { key: '' value: 'ms' }"),
            Lines{"Triton/M=1,N=2,K=3: time 0.004 s lower"});
  EXPECT_EQ(Cases("name,real_time,time_unit\nreduce,1,s\nreduce_mean,2,s\n"),
            (Lines{"reduce: time 1 s lower", "reduce_mean: time 2 s lower"}));
  const std::string header = "name,metric,value,unit,status\n";
  EXPECT_EQ(Read(header + "x,time,1,ms,ok\nx,check,,,wrong_result\n")[0].status(),
            v1::CASE_STATUS_WRONG_RESULT);
  EXPECT_EQ(Read(header + "y,bandwidth,900,GB/s,ok\n")[0].metrics(0).kind(),
            v1::METRIC_KIND_SIGNAL);
}

TEST(Logs, ABrokenLineIsSkippedButHidesNoResult) {
  const std::string results = R"({"benchmarks": [{"name": "a", "real_time": 1}]})";
  EXPECT_EQ(Cases("{\"config\": <Config at 0x7f>}\n" + results), Cases(results));
  EXPECT_THAT(Refusal(results + "\n50% " + results), testing::HasSubstr("line 2"));
}

}  // namespace
}  // namespace gpubench::importers
