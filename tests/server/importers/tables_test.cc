// What each column of a table is taken for.
#include <re2/re2.h>

#include "proto/common/text.h"
#include "tests/server/importers/imported.h"

namespace gpubench::importers {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kInMs = "units { value: 'ms' }";

struct Table {
  std::string text;
  Lines cases;
  std::string options = {};
};

void ExpectCases(const std::vector<Table>& tables) {
  for (const Table& table : tables) {
    SCOPED_TRACE(table.text);
    ASSERT_EQ(Refusal(table.text, table.options), "(no error)");
    EXPECT_EQ(Cases(table.text, table.options), table.cases);
  }
}

// The flags in a message, as options.
std::string Advice(const std::string& message) {
  static const RE2 kFlag(R"(--(name|value|ignore)-columns (?:'([^']*)'|([\w,]+)))");
  static const RE2 kUnit(R"(--unit (?:(\w+)=)?ms)");
  re2::StringPiece rest(message);
  std::string options;
  for (std::string role, quoted, plain;
       RE2::FindAndConsume(&rest, kFlag, &role, &quoted, &plain);) {
    for (const std::string& name : Split(quoted + plain, ','))
      options += fmt::format("{}_columns: '{}' ", role, name);
  }
  if (std::string metric; RE2::PartialMatch(message, kUnit, &metric))
    options += fmt::format("units {{ key: '{}' value: 'ms' }}", metric);
  return options;
}

TEST(Columns, TitlesGiveUnitsInAnySpelling) {
  for (const char* title :
       {"time_ms", "Latency[ms]", "avgTimeMs", "time/ms", "ms_per_iter", "Time in ms", "ms"})
    ExpectCases({{fmt::format("{},op\n2,a\n", title), {"a: time 0.002 s lower"}}});
  for (const char* title : {"gbps", "GB/s", "bw_gb_s", "bandwidth_GBs", "gb_per_sec"})
    ExpectCases({{fmt::format("op,{}\na,2\n", title), {"a: bandwidth 2e+09 B/s higher"}}});
}

TEST(Columns, NamesValuesAndStatisticsStandAnywhere) {
  ExpectCases({
      {"op,TFLOPS,time (ms)\na,100,1\n", {"a: flops 1e+14 FLOP/s higher, time 0.001 s lower"}},
      {"M,lib,time_ms,tflops\n8,a,4,16\n",
       {"M=8,a: time 0.004 s lower, flops 1.6e+13 FLOP/s higher"},
       kInMs},
      {"B,T,mine (Time (ms))\n1.000000,16.000000,0.5\n", {"mine/B=1,T=16: time 0.0005 s lower"}},
      {"Torch (GB/s),N,Remarks\n2.5,8,checked\n", {"Torch/N=8: bandwidth 2.5e+09 B/s higher"}},
      {"op,min_us,median_us,p99_us,stddev\na,1,2,3,4\n", {"a: time 2e-06 s lower"}},
      {"n,a_ms,b_ms,speedup\n8,2,1,2x\n",
       {"a/n=8: time 0.002 s lower", "b/n=8: time 0.001 s lower", "n=8: speedup 2 x higher"}},
      {"size_mb,op,time_s,max_error\n4,a,1,0.5\n", {"size_mb=4,a: time 1 s lower, max_error 0.5"}},
      {"op,ms,cuda_runtime,throttled\na,1,13030,False\n", {"a: time 0.001 s lower"}},
      {"op,n,time\na,8,1.5 ± 0.1 ms\n", {"a,n=8: time 0.0015 s lower"}},
      {"op,n,metric,value,unit\na,8,time,2,us\na,8,hits,3,\n",
       {"a,n=8: time 2e-06 s lower, hits 3"}},
      {"op,time,throughput\na,2,3\n", {"a: time 0.002 s lower, throughput 3 higher"}, kInMs},
  });
}

TEST(Columns, RowsOfOneNameAreRepetitions) {
  const std::string table = "run,op,time_ms\n1,a,2\n2,a,8\n";
  EXPECT_THAT(Read(table).at(0).metrics(0).rounds(), ElementsAre(0.002, 0.008));
  EXPECT_EQ(Notices(table),
            "f: read as a table, with names: op; values: time_ms; left out: run. Rows of one name "
            "are repetitions.");
  ExpectCases({{"name,value,unit\na,2,ms\na,8000,us\n", {"a: time 0.004 s lower"}},
               {"name,n,value,unit\na,1,2,s\na,2,8,s\n",
                {"a,n=1: time 2 s lower", "a,n=2: time 8 s lower"}}});
}

TEST(Columns, FailuresAreNoMeasurements) {
  const auto results = Read(Example("pandas.csv"));
  EXPECT_THAT(
      Describe(results),
      ElementsAre(
          "fused,seq_len=128,causal=True: time 0.0005 s lower, peak_memory_mb 2.7e+08 B lower",
          "naive,seq_len=128,causal=True: wrong_result, Its correct is False."));
  EXPECT_DOUBLE_EQ(results[0].metrics(0).standard_error(), 1e-5);
  EXPECT_THAT(Read("op,ms,peak_mb\na,,1\n").at(0).warnings().at(0).message(),
              HasSubstr("time has no value"));
  EXPECT_THAT(
      Cases("op,time_ms\na,OOM\nb,0.000\nc,1\n"),
      ElementsAre(HasSubstr("a: crashed"), AllOf(HasSubstr("b: crashed"), HasSubstr("zero")),
                  "c: time 0.001 s lower"));
  EXPECT_THAT(Cases("n,a_ms,b_ms,b_correct\n8,1,1,no\n"),
              ElementsAre("a/n=8: time 0.001 s lower", HasSubstr("b/n=8: wrong_result")));
  EXPECT_THAT(Cases("op,ms,outcome\na,1,PASS\nb,1,timeout\n"),
              ElementsAre("a: time 0.001 s lower", HasSubstr("b: timed_out")));
}

TEST(Columns, AFailedCheckIsNeverANameOrANote) {
  for (const char* table :
       {"op,ms,check\na,1,FAIL\n", "op,ms,pass\na,1,False\n", "op,ms,accuracy\na,1,False\n",
        "op,ms,correct_vs_torch\na,1,no\n", "op,ms,result\na,1,FAIL\nb,1,N/A\nc,1,PASS\n"})
    EXPECT_THAT(Cases(table).at(0), HasSubstr("a: wrong_result")) << table;
  EXPECT_THAT(Cases("op,ms,exit_status\na,1,0\nb,1,139\n"),
              ElementsAre("a: time 0.001 s lower", HasSubstr("b: crashed")));
  ExpectCases({{"op,pass,ms\na,fwd,1\n", {"a,fwd: time 0.001 s lower"}}});
}

TEST(Columns, NoMeasurementIsANameOrIsLeftOut) {
  for (const auto& [one, other] : {std::pair{"cpu", "gpu"},
                                   {"host", "log"},
                                   {"row_major", "col_major"},
                                   {"fused_loss", "torch_loss"},
                                   {"global_mem", "shared_mem"},
                                   {"fast_path", "slow_path"},
                                   {"causal", "full"},
                                   {"max_pool", "avg_pool"}}) {
    ExpectCases({{fmt::format("N,{},{}\n8,1.5,2.5\n", one, other),
                  {fmt::format("{}/N=8: time 0.0015 s lower", one),
                   fmt::format("{}/N=8: time 0.0025 s lower", other)},
                  kInMs}});
  }
  ExpectCases({
      {"N,cpu,gpu\n8,150,5\n",
       {"cpu/N=8: time 0.15 s lower", "gpu/N=8: time 0.005 s lower"},
       kInMs},
      {"N,a,mine\n8,10,2.5\n",
       {"a/N=8: time 0.01 s lower", "mine/N=8: time 0.0025 s lower"},
       kInMs},
      {"op,batch_latency,throughput\na,2,3\n",
       {"a: time 0.002 s lower, throughput 3 higher"},
       kInMs},
      {"op,ms,vs_cublas\na,1,123\nb,1,n/a\n",
       {"a: time 0.001 s lower, vs_cublas 123", "b: time 0.001 s lower"}},
      {"N,version,time (s)\n8,v1,1\n", {"time/N=8,v1: time 1 s lower"}},
      {"mem_size,A (s)\n8,1\n16,2\n",
       {"A/mem_size=8: time 1 s lower", "A/mem_size=16: time 2 s lower"}},
  });
}

TEST(Columns, RowsThatASettingTellsApartAreNoRepetitions) {
  for (const auto& [title, one, other] : {std::tuple{"shared_mem_kb", "32", "64"},
                                          {"temperature", "0.5", "1"},
                                          {"gpu", "3090", "4090"},
                                          {"iterations", "123", "4567"},
                                          {"index", "int32", "int64"}}) {
    const std::string table = fmt::format("op,{},time_ms\na,{},1\na,{},9\n", title, one, other);
    EXPECT_EQ(Cases(table, Advice(Refusal(table))).size(), 2) << table;
  }
}

TEST(Columns, WhatTheFirstReleaseReadRightlyKeepsItsNames) {
  ExpectCases({
      {"op,time (ms)\na,1\n", {"time/a: time 0.001 s lower"}},
      {"op,time_ms\na,1\n", {"time_ms/a: time 0.001 s lower"}, kInMs},
      {"x,foo,flag,A (ms)\n1,37,True,1\n", {"A/x=1,foo=37,True: time 0.001 s lower"}},
      {"n,a,b\n8,1.0,2.5\n", {"a/n=8: time 0.001 s lower", "b/n=8: time 0.0025 s lower"}, kInMs},
      {"n,sort (s),std::sort (s)\n8,1,2\n",
       {"sort/n=8: time 1 s lower", "std::sort/n=8: time 2 s lower"}},
      {"name,n,value,unit,host\n7,8,1,s,x\n", {"7: time 1 s lower"}},
  });
}

TEST(Refusals, TheirAdviceGivesTheRightResult) {
  const std::vector<Table> tables = {
      {"op,foo,time_ms\na,4817,1\n", {"a,foo=4817: time 0.001 s lower"}},
      {"op,\"foo, bar\",time_ms\na,0.4173,1\n", {"a: foo, bar 0.4173, time 0.001 s lower"}},
      {"op,time_ms,my comment\na,1,old\na,2,new\n",
       {"a,old: time 0.001 s lower", "a,new: time 0.002 s lower"}},
      {"op,time_ms,foo\na,1,16\na,2,32\n",
       {"a,foo=16: time 0.001 s lower", "a,foo=32: time 0.002 s lower"}},
      {"n,foo,mine\n1,16,0.5\n", {"n=1,foo=16: time 0.0005 s lower"}},
      {"n,a,b\n8,1.5,2.5\n", {"a/n=8: time 0.0015 s lower", "b/n=8: time 0.0025 s lower"}},
      {"op,mean,stddev\na,2,1\n", {"a: time 0.002 s lower"}},
      {"op,latency,tflops\na,2,1\n", {"a: time 0.002 s lower, flops 1e+12 FLOP/s higher"}},
      {"name,value\na,2\n", {"a: time 0.002 s lower"}},
      {"op,ms,status\na,2,0\n", {"a: time 0.002 s lower"}},
      {"op,ms,status\na,2,warm\n", {"a: time 0.002 s lower"}},
  };
  for (Table table : tables) {
    SCOPED_TRACE(table.text);
    // A table may lack both its roles and its unit.
    for (int i = 0; i < 2; ++i) table.options += Advice(Refusal(table.text, table.options));
    EXPECT_NE(table.options, "");
    ExpectCases({table});
  }
}

TEST(Flags, ChooseColumnsByTitleGlobOrNumber) {
  const std::string table = "op,dtype,min_ms,mean_ms,tflops\na,f16,1,2,3\n";
  ExpectCases(
      {{table, {"a,f16: time 0.001 s lower"}, "value_columns: 'min_ms'"},
       {table, {"a: flops 3e+12 FLOP/s higher"}, "name_columns: '1' ignore_columns: '*_MS'"}});
  EXPECT_THAT(Refusal(table, "name_columns: 'dtpye'"), HasSubstr(R"(Did you mean "dtype")"));
  EXPECT_THAT(Refusal(table, "value_columns: 'dtype'"), HasSubstr("holds no number"));
  EXPECT_THAT(Refusal(table, "name_columns: 'op' ignore_columns: 'op'"), HasSubstr("Choose one"));
}

TEST(Flags, WithoutEffectWarnAndAgainstTheFileAreRefused) {
  const std::string table = "op,n,time_ms\na,8,1\n";
  EXPECT_THAT(Notices(table, kInMs), HasSubstr("--unit ms has no effect"));
  EXPECT_THAT(Notices(table, "better { value: BETTER_LOWER }"),
              HasSubstr("--better lower has no effect"));
  EXPECT_THAT(Notices(Example("google.json"), "name_columns: 'a'"), HasSubstr("has no effect"));
  EXPECT_THAT(Notices("n,a\n8,1\n", kInMs), Not(HasSubstr("Warning")));
  EXPECT_THAT(Notices("name,value,unit\na,1,ticks\n"), HasSubstr(R"(unknown unit "ticks")"));
  EXPECT_THAT(Refusal(table, "units { value: 'us' }"), HasSubstr(R"(contradicts "time_ms" in f)"));
  EXPECT_THAT(Refusal(table, "units { key: 'time_ms' value: 'us' }"), HasSubstr("another unit"));
  EXPECT_THAT(Refusal(table, "better { key: 'time' value: BETTER_HIGHER }"),
              HasSubstr("better lower"));
}

TEST(Tools, TheirTablesNeedNoFlag) {
  ExpectCases({
      {Example("cutlass.csv"),
       {"CUTLASS/wide/m=64,A=f16:row: time 0.0005 s lower, bandwidth 1.07374e+09 B/s higher, flops "
        "2e+10 FLOP/s higher",
        "CUTLASS/tall/m=64,A=f16:row: wrong_result, Its Disposition is incorrect.",
        "CUTLASS/wide/m=63,A=f16:row: skipped, Its Status is misaligned_operand."}},
      {Example("ncu.csv"),
       {"add(int, int),Grid Size=(8, 1, 1): time 4e-06 s lower, Memory Throughput 40 % higher, "
        "Memory Throughput (B/s) "
        "3e+09 B/s higher",
        "add(int, int),Grid Size=(64, 1, 1): time 5e-05 s lower"}},
      {Example("ncu_raw.csv"),
       {"add: launch__registers_per_thread 32 register/thread, time 2.5e-06 s lower"}},
      {Example("nsys.csv"), {"fill<1, 2>: time 2e-06 s lower"}},
      {Example("nvbench.csv"),
       {"copy/Device=1,N=8: cpu_time 0.009 s lower, time 0.002 s lower",
        "sort/Device=1,T=F32: skipped, Its Skipped is Yes."}},
      {Example("liger.csv"), {"norm/liger/full/H=64: time 0.0005 s lower, memory 3e+06 B lower"}},
      {"command,mean,stddev,median,user,system\n./a,0.1,1,1,1,1\n", {"./a: time 0.1 s lower"}},
  });
  EXPECT_DOUBLE_EQ(Read(Example("nvbench.csv"))[0].metrics(1).standard_error(), 0.002 * 0.1 / 10);
  EXPECT_EQ(Read(Example("ncu.csv"))[0].metrics(1).kind(), v1::METRIC_KIND_DERIVED);
}

}  // namespace
}  // namespace gpubench::importers
