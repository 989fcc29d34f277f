// Each format, as its writer really writes it.
#include "tests/server/importers/imported.h"

namespace gpubench::importers {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Google(const std::string& rows) { return R"({"benchmarks": [)" + rows + "]}"; }

TEST(GoogleBenchmark, RepetitionsAreOneCaseAndStatisticsAndFitsAreNone) {
  const auto results = Read(Example("google.json"));
  EXPECT_THAT(
      Describe(results),
      ElementsAre("scan/64: time 4e-06 s lower, cpu_time 1e-06 s lower, bytes_per_second "
                  "2e+09 B/s higher, hits 7",
                  "sort: time 0.0015 s lower", "big: crashed, no room", "amx: skipped, no AMX"));
  EXPECT_THAT(results[0].metrics(0).rounds(), ElementsAre(2e-6, 8e-6));
  EXPECT_THAT(results[0].warnings(0).message(), HasSubstr("odd has no value"));
  EXPECT_EQ(results[0].conditions().device().model(), "Test GPU");
}

TEST(GoogleBenchmark, ItsCsvMayFollowContextAndHaveShortRows) {
  EXPECT_THAT(Cases(Example("google.csv")),
              ElementsAre("scan<1, 2>: time 5e-06 s lower, cpu_time 1.5e-06 s lower, "
                          "bytes_per_second 2e+09 B/s higher, hits 7",
                          "big: crashed, no room"));
}

TEST(GoogleBenchmark, StatisticsAloneGiveTheMeanAndItsIntervalAlsoInOldFiles) {
  const auto results = Read(Google(R"(
      {"name": "a_mean", "real_time": 100, "repetitions": 4}, {"name": "a_median", "real_time": 90},
      {"name": "a_stddev", "real_time": 10, "repetitions": 4},
      {"name": "b_mean", "run_type": "iteration", "real_time": 5})"));
  EXPECT_THAT(Describe(results),
              ElementsAre("a: time 1e-07 s lower", "b_mean: time 5e-09 s lower"));
  // Student's t with three degrees of freedom is 3.182.
  EXPECT_NEAR(results[0].metrics(0).interval().high(), (100 + 3.182 * 10 / 2) * 1e-9, 1e-11);
}

TEST(GoogleBenchmark, TheGoodRepetitionsServeWhenOneErrs) {
  const std::string good = R"({"name": "a", "real_time": 10})";
  const auto results = Read(Google(fmt::format(
      R"({0}, {0}, {{"name": "a", "error_occurred": true, "error_message": "lost", "real_time": 0}}, {0}, {0})",
      good)));
  EXPECT_THAT(Describe(results), ElementsAre("a: time 1e-08 s lower"));
  EXPECT_EQ(results[0].metrics(0).rounds_size(), 4);
  EXPECT_THAT(results[0].warnings(0).message(), AllOf(HasSubstr("1 of 5"), HasSubstr("lost")));
}

TEST(GoogleBenchmark, TwoBenchmarksOfOneNameAreToldApart) {
  for (
      const char* rows :
      {R"({"name": "a", "family_index": 0, "real_time": 1}, {"name": "a", "family_index": 1, "real_time": 9})",
       R"({"name": "a", "repetition_index": 0, "real_time": 1}, {"name": "a", "repetition_index": 0, "real_time": 9})",
       R"({"name": "a", "real_time": 1}, {"name": "a_mean", "real_time": 1}, {"name": "a_stddev", "real_time": 0}, {"name": "a", "real_time": 9})"}) {
    EXPECT_THAT(Cases(Google(rows)),
                ElementsAre("a: time 1e-09 s lower", "a #2: time 9e-09 s lower"));
  }
}

TEST(Nvbench, SummariesAreFoundByTagAndEachStateKeepsItsDevice) {
  const auto results = Read(Example("nvbench.json"));
  EXPECT_THAT(Describe(results),
              ElementsAre("copy/Device=0 N=8: time 0.002 s lower, batch_time 0.001 s lower",
                          "copy/Device=1 N=8: skipped, too old"));
  EXPECT_DOUBLE_EQ(results[0].metrics(0).standard_error(), 0.002 * 0.1 / 10);
  EXPECT_EQ(results[1].conditions().device().model(), "GPU B");
  EXPECT_THAT(Refusal(R"({"devices": [], "benchmarks": []})"), HasSubstr("before version 1.0"));
}

TEST(PytestBenchmark, TheStatisticsCountAndNotTheFewSamples) {
  const auto results = Read(Example("pytest.json"));
  EXPECT_THAT(Describe(results), ElementsAre("a.py::test_add: time 0.002 s lower, rows 8",
                                             "b.py::test_add: time 0.5 s lower"));
  EXPECT_EQ(results[0].metrics(0).summarized_rounds(), 400);
  EXPECT_THAT(results[0].turns(0).seconds(), ElementsAre(0.001, 0.009));
  EXPECT_FALSE(results[1].metrics(0).has_interval());
}

TEST(Folly, ItsMapIsInPicosecondsAndItsRowsInNanoseconds) {
  EXPECT_THAT(Cases(Example("folly.json")),
              ElementsAre("push: time 2.5e-09 s lower", "pop: time 1.2505e-09 s lower"));
  EXPECT_THAT(Cases(Example("folly_verbose.json")),
              ElementsAre("push: time 2.5e-06 s lower", "pop: time 1.25e-08 s lower, allocations 3",
                          "push #2: time 7e-09 s lower"));
}

TEST(Pytorch, ValuesBesideShapesAreCasesAndZeroIsThenAFailure) {
  const auto results = Read(Example("helion.jsonl"));
  EXPECT_THAT(Describe(results),
              ElementsAre("add/(8, 8): time 0.0005 s lower, helion_speedup 1.5 x higher",
                          "add/16x16: time 0.002 s lower", HasSubstr("add/32: crashed"),
                          "trace: instructions 5"));
  EXPECT_THAT(results[1].warnings(0).message(), HasSubstr("stands for a failure"));
}

TEST(Helion, ValuesWithoutShapesAreCasesAndOnlyItsOwnCount) {
  const auto results = Read(R"([
      {"model": {"name": "m"}, "metric": {"name": "helion_speedup", "benchmark_values": [1, 5]}},
      {"model": {"name": "m"}, "metric": {"name": "triton_speedup", "benchmark_values": [2, 3]}}])");
  EXPECT_THAT(Describe(results), ElementsAre(HasSubstr("m/#1: helion_speedup 1 x"),
                                             HasSubstr("m/#2: helion_speedup 5 x")));
  EXPECT_EQ(results[0].metrics(0).kind(), v1::METRIC_KIND_SIGNAL);
  EXPECT_EQ(results[0].metrics(1).kind(), v1::METRIC_KIND_DERIVED);
}

TEST(GoogleBenchmark, NamesakesKeepTheirNumbersInAnyOrderAndFormat) {
  const Lines both = {"a: time 1e-09 s lower", "a #2: time 9e-09 s lower"};
  EXPECT_EQ(Cases(Google(R"({"name": "a", "family_index": 1, "real_time": 9},
                            {"name": "a", "family_index": 0, "real_time": 1})")),
            both);
  EXPECT_EQ(Cases("name,real_time,time_unit\na,1,ns\na,9,ns\n"), both);
}

TEST(GoogleBenchmark, ItsConsoleText) {
  EXPECT_EQ(Cases("a  1 ns  1 ns  5\rb  2 ns  2 ns  5\r").size(), 2);
  EXPECT_THAT(Cases(Example("google.txt")),
              ElementsAre("scan<1, 2>: time 4e-06 s lower, cpu_time 1e-06 s lower, "
                          "bytes_per_second 2.14748e+09 B/s higher, hits 1500",
                          "big: crashed, no room"));
}

TEST(Json, OfOtherPrograms) {
  EXPECT_THAT(Cases(Example("hyperfine.json")),
              ElementsAre("./a: time 0.1 s lower", "./b: crashed, It did not exit with 0."));
  EXPECT_THAT(Cases(Example("named_values.json")),
              ElementsAre("scale: time 0.0015 s lower, value 20 ops/sec higher"));
  EXPECT_THAT(Cases(Example("tritonbench.json")),
              ElementsAre("add_fwd/fused/(8, -1): time 0.0005 s lower, flops 1e+14 FLOP/s higher",
                          AllOf(HasSubstr("add_fwd/eager/(8, -1): crashed"), HasSubstr("CUDA OOM")),
                          HasSubstr("add_fwd/fast/(8, -1): wrong_result")));
  EXPECT_THAT(Cases(Google(R"({"name": "nan inf", "real_time": 1, "a": -nan, "b": inf})")),
              ElementsAre("nan inf: time 1e-09 s lower"));
}

TEST(Folly, AFlatMapIsItsOnlyIfNothingSaysOtherwise) {
  const std::string follys = R"({"sleep_10_ms": 5, "to_ms": 6, "push": 7})";
  EXPECT_THAT(Cases(follys), testing::Contains("to_ms: time 6e-12 s lower"));
  EXPECT_THAT(Notices(follys), HasSubstr("read as folly's"));
  EXPECT_THAT(Cases(R"({"a": 5})", "units { value: 'TFLOPS' }"),
              ElementsAre("a: flops 5e+12 FLOP/s higher"));
  EXPECT_THAT(Cases(R"({"a": 5})", "better { value: BETTER_HIGHER }"),
              ElementsAre("a: value 5 higher"));
  EXPECT_THAT(Cases(R"({"n": 8, "m": 8, "a_tflops": 5})"),
              testing::Contains("a_tflops: flops 5e+12 FLOP/s higher"));
  EXPECT_THAT(Refusal(follys, "format: INPUT_FORMAT_FOLLY units { value: 'ms' }"),
              HasSubstr("contradicts"));
}

TEST(Names, LongOnesAreShortenedAndAddressesLeftOut) {
  const std::string start(3000, 'x');
  const auto results = Read(fmt::format(
      "name,value,unit\n{0}1,1,s\n{0}2,1,s\n<f at 0x7f>,1,s\n<f at 0x1a>,1,s\n", start));
  EXPECT_EQ(results[0].name().size(), 219);
  EXPECT_NE(results[0].name(), results[1].name());
  EXPECT_EQ(results[2].name(), "<f at 0x>");
  EXPECT_EQ(results[3].name(), "<f at 0x> #2");
}

TEST(Tables, LongOnesConvertTheirUnits) {
  EXPECT_THAT(Cases(Example("long.csv")), ElementsAre("parse: time 0.0015 s lower",
                                                      "send, twice: bandwidth 2.25e+09 B/s higher",
                                                      "heap: value 4.1943e+06 B"));
}

TEST(Tables, WideOnesHaveACaseForEachVariantAndShape) {
  EXPECT_THAT(Cases(Example("triton.csv")),
              ElementsAre("Triton/M=256,N=512: flops 1.5e+12 FLOP/s higher",
                          "Torch/M=256,N=512: time 0.00025 s lower",
                          "Triton/M=1024,N=512: flops 1.25e+13 FLOP/s higher",
                          HasSubstr("Torch/M=1024,N=512: crashed")));
  EXPECT_THAT(Cases(Example("tritonbench.csv")),
              ElementsAre("fused/(8, 16): time 0.0005 s lower, speedup 3.5 x higher",
                          "eager/(8, 16): time 0.00175 s lower, bandwidth 2e+10 B/s higher",
                          AllOf(HasSubstr("fused/(8, 32): crashed"), HasSubstr("CUDA OOM")),
                          "eager/(8, 32): time 0.0025 s lower, bandwidth 3e+10 B/s higher"));
}

TEST(Tables, OurOwnKeepStatusesKindsAndIntervals) {
  const auto results = Read(Example("own.csv"));
  EXPECT_THAT(Describe(results),
              ElementsAre("=k/v: time 0.5 s lower, speedup 2.5 x higher, registers 32",
                          "k/w: wrong_result, y[0] is 2, not 1"));
  EXPECT_NEAR(results[0].metrics(0).interval().low(), 0.45, 1e-9);
  EXPECT_EQ(results[0].metrics(1).kind(), v1::METRIC_KIND_DERIVED);
}

TEST(Options, SupplyOnlyWhatTheFileDoesNotSay) {
  const std::string bare = "n,fast\n8,2.5\n";
  EXPECT_THAT(Refusal(bare), HasSubstr("f: line 1: nothing says what the numbers of fast are"));
  EXPECT_THAT(Cases(bare, "units { value: 'us' }"), ElementsAre("fast/n=8: time 2.5e-06 s lower"));
  EXPECT_THAT(Cases(bare, "better { value: BETTER_HIGHER }"),
              ElementsAre("fast/n=8: value 2.5 higher"));
  EXPECT_THAT(Cases("n,fast (ms)\n8,2\n", "units { value: 'ms' } better { value: BETTER_HIGHER }"),
              ElementsAre("fast/n=8: time 0.002 s lower"));
  EXPECT_THAT(
      Cases(Google(R"({"name": "a", "real_time": 1, "heap": 2, "hits": 3})"),
            "units { key: 'heap' value: 'KiB' } better { key: 'heap' value: BETTER_LOWER }"),
      ElementsAre("a: time 1e-09 s lower, heap 2048 B lower, hits 3"));
  EXPECT_THAT(Refusal(Example("google.json"), "format: INPUT_FORMAT_NVBENCH"),
              HasSubstr("not in the format nvbench"));
}

TEST(Mistakes, AreRefusedWithTheirPlace) {
  const std::map<std::string, std::string> refusals = {
      {"\n" + Google(R"({"name": "a", "real_time": 1,234})"),
       "f: line 2, column 46: this is not JSON: a number has a comma"},
      {R"([["a.cpp", "push", 1,234]])", "line 1, column 20: more than counters"},
      {R"({"benchmarks": [{"name": "a", "real_ti)", "ends early"},
      {Example("helion.jsonl") + R"({"model": {"name": "cut)", "line 4"},
      {Google(R"({"name": "a", "real_time": 1, "time_unit": "GB"})"), "no unit of time"},
      {Google(R"({"name": "a", "real_time": -1})"), "negative time"},
      {Google(""), "no results"},
      {R"({"a": 1, "a": 2})", "two results are named a"},
      {R"({"model": {"name": "m"}, "metric": {"name": "x", "benchmark_values": [1, 2]}, "shape": [8]})",
       "2 values for 1 shapes"},

      {"name,value,unit\na,1,234,ms\n", "line 2: it has 4 cells, and the header 3"},
      {"name;value;unit\na;1,234;ms\n", R"(line 2: "1,234" could be 1234 or 1.234)"},

      {"n,a (ms)\n8,1 GB/s\n", "not a number in the unit of its column"},
      {"name,value,unit\na,1,\xb5s\n", "line 2 is not UTF-8"},
      {" \n", "it is empty"},
      {"Segmentation fault\n", "neither JSON nor a table"}};
  for (const auto& [content, cause] : refusals) EXPECT_THAT(Refusal(content), HasSubstr(cause));
}

}  // namespace
}  // namespace gpubench::importers
