#include "client/format/report.h"

#include <google/protobuf/util/json_util.h>

#include "client/format/describe.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

using testing::HasSubstr;
using testing::Not;

v1::GetRunResponse SomeResults() {
  return Parse<v1::GetRunResponse>(R"(
    run { id: 7 state: RUN_STATE_FINISHED project: "p" device_model: "H100"
          config { mode: MODE_COLD } git { commit: "0123456789ab" branch: "main" dirty: true }
          progress { total: 5 done: 5 failed: 2 skipped: 1 } notices: "Mind the clocks." }
    results { name: "k/a" kernel: "k" status: CASE_STATUS_OK reference: "k/a"
              warnings { message: "Busy." }
              metrics { name: "time" unit: "s" kind: METRIC_KIND_TIME value: 2e-5
                        interval { low: 1.99e-5 high: 2.01e-5 } }
              metrics { name: "registers" kind: METRIC_KIND_RESOURCE value: 32 }
              turns { round: 1 order: 2 seconds: [2e-5, 3e-5] launches: 1 } }
    results { name: "k/b" kernel: "k" status: CASE_STATUS_OK reference: "k/a" log: "hi\033[0m\n"
              warnings { message: "Busy." }
              metrics { name: "time" unit: "s" kind: METRIC_KIND_TIME value: 1e-5 }
              metrics { name: "mass" kind: METRIC_KIND_SIGNAL value: 0 }
              metrics { name: "speedup" unit: "x" kind: METRIC_KIND_DERIVED value: 2 } }
    results { name: "k/c/n=1" kernel: "k" status: CASE_STATUS_COMPILE_ERROR message: "k.cu:1\n  ^" }
    results { name: "k/c/n=2" kernel: "k" status: CASE_STATUS_COMPILE_ERROR message: "k.cu:1\n  ^" }
    results { name: "k/d" kernel: "k" status: CASE_STATUS_SKIPPED message: "Needs sm_100." })");
}

TEST(Results, TableSaysEachWarningAndFailureOnce) {
  EXPECT_EQ(Render(ResultsReport(SomeResults()), Format::kTable),
            R"(Run 7: p · H100 · cold · 01234567 on main, edited

case        time         speedup  mass
k/a      20.0 µs  ±0.5%      ref        [1]
k/b      10.0 µs           2.00x     0  [1]
k/c/n=1                                 compile_error
k/c/n=2                                 compile_error
k/d                                     skipped [2]

[1] Busy.
[2] Needs sm_100.

Samples of k/a
  round  1: 20.0 µs, 30.0 µs

Log of k/b
  hi\x1b[0m

compile_error: k/c/n=1
compile_error: k/c/n=2
  k.cu:1
    ^

5 cases: 2 ok, 2 failed, 1 skipped.
Note: Mind the clocks.
)");
}

TEST(Results, CsvHasARowForEachMetricAndForEachCaseWithout) {
  EXPECT_EQ(Render(ResultsReport(SomeResults()), Format::kCsv),
            R"(run,case,status,metric,unit,value,low,high,note
7,k/a,ok,time,s,2e-05,1.99e-05,2.01e-05,Busy.
7,k/a,ok,registers,,32,,,Busy.
7,k/b,ok,time,s,1e-05,,,Busy.
7,k/b,ok,mass,,0,,,Busy.
7,k/b,ok,speedup,x,2,,,Busy.
7,k/c/n=1,compile_error,,,,,,"k.cu:1
  ^"
7,k/c/n=2,compile_error,,,,,,"k.cu:1
  ^"
7,k/d,skipped,,,,,,Needs sm_100.
)");
  EXPECT_EQ(Render(SamplesReport(SomeResults()), Format::kCsv),
            R"(run,case,side,round,order,sample,seconds,launches,clock_hz,throttled
7,k/a,current,1,2,0,2e-05,1,,false
7,k/a,current,1,2,1,3e-05,1,,false
)");
}

TEST(Results, JsonReadsBackAsTheSameMessageAndShowsZeros) {
  const std::string json = Render(ResultsReport(SomeResults()), Format::kJson);
  v1::GetRunResponse read;
  ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(json, &read).ok());
  EXPECT_EQ(read.DebugString(), SomeResults().DebugString());
  EXPECT_THAT(json, HasSubstr(R"("value": 0,)"));
  EXPECT_THAT(json, Not(HasSubstr("\x1b")));
}

TEST(Results, AnUnfinishedRunSaysSoInEveryFormat) {
  const auto response = Parse<v1::GetRunResponse>(
      R"(run { state: RUN_STATE_FAILED error: "Disk full." progress { total: 4 done: 1 } })");
  const std::string outcome = "The run has failed, with 1 of 4 cases done: 1 ok. Disk full.";
  EXPECT_THAT(Render(ResultsReport(response), Format::kTable), HasSubstr(outcome));
  EXPECT_THAT(ResultsReport(response).notices, testing::ElementsAre(outcome));
}

v1::DiffRunsResponse SomeDiff() {
  return Parse<v1::DiffRunsResponse>(R"(
    summary { baseline { id: 1 project: "p" } current { id: 2 project: "p" }
              counts { verdict: VERDICT_BROKEN cases: 1 }
              counts { verdict: VERDICT_REGRESSED cases: 1 }
              counts { verdict: VERDICT_IMPROVED cases: 1 }
              time_change: -0.29 time_change_interval { low: -0.3 high: -0.28 }
              notices: "The drivers differ." }
    cases { name: "k/a" verdict: VERDICT_BROKEN message: "y[3] is 1, not 2."
            baseline_status: CASE_STATUS_OK current_status: CASE_STATUS_WRONG_RESULT }
    cases { name: "k/b" verdict: VERDICT_REGRESSED
            baseline_status: CASE_STATUS_OK current_status: CASE_STATUS_OK
            metrics { name: "time" unit: "s" kind: METRIC_KIND_TIME baseline: 1 current: 1 delta: 0
                      change: 0 verdict: VERDICT_UNCHANGED evidence: EVIDENCE_SAMPLES }
            metrics { name: "misses" kind: METRIC_KIND_SIGNAL baseline: 0 current: 3 delta: 3
                      verdict: VERDICT_REGRESSED evidence: EVIDENCE_EXACT } }
    cases { name: "k/c" verdict: VERDICT_IMPROVED warnings { message: "Busy." }
            baseline_status: CASE_STATUS_OK current_status: CASE_STATUS_OK
            metrics { name: "time" unit: "s" kind: METRIC_KIND_TIME baseline: 2e-5 current: 1e-5
                      delta: -1e-5 change: -0.5 interval { low: -0.502 high: -0.498 }
                      verdict: VERDICT_IMPROVED evidence: EVIDENCE_SAMPLES }
            metrics { name: "bandwidth" kind: METRIC_KIND_DERIVED delta: 5 }
            metrics { name: "spills" kind: METRIC_KIND_RESOURCE baseline: 0 current: 0 delta: 0 }
            metrics { name: "registers" kind: METRIC_KIND_RESOURCE baseline: 32 current: 40 delta: 8
                      change: 0.25 verdict: VERDICT_CHANGED } })");
}

TEST(Diff, TablePutsEachVerdictBesideTheNumbersThatEarnedIt) {
  EXPECT_EQ(Render(DiffReport(SomeDiff()), Format::kTable), R"(Baseline: run 1 · p
Current:  run 2 · p

case           baseline       current     delta  change         verdict
k/a                  ok  wrong_result                           broken
k/b                                                             regressed
  · time         1.00 s        1.00 s      0 ns    0.0%         unchanged
  · misses            0             3        +3                 regressed
k/c             20.0 µs       10.0 µs  -10.0 µs  -50.0%  ±0.2%  improved [1]
  · registers        32            40        +8  +25.0%         changed

[1] Busy.

wrong_result: k/a
  y[3] is 1, not 2.

3 cases: 1 broken, 1 regressed, 1 improved.
Time, as a geometric mean: -29.0% ±1.0%
Note: The drivers differ.
)");
}

TEST(Diff, CsvGivesACaseWithoutMetricsItsOwnVerdict) {
  EXPECT_THAT(Render(DiffReport(SomeDiff()), Format::kCsv),
              testing::StartsWith(
                  R"(case,metric,unit,baseline,current,delta,change,low,high,verdict,evidence,note
k/a,,,,,,,,,broken,,"y[3] is 1, not 2."
k/b,time,s,1,1,0,0,,,unchanged,samples,
k/b,misses,,0,3,3,,,,regressed,exact,
k/c,time,s,2e-05,1e-05,-1e-05,-0.5,-0.502,-0.498,improved,samples,Busy.
)"));
}

TEST(Kernels, TableSaysWhatIsDisabledAndWhy) {
  const auto response = Parse<v1::ListKernelsResponse>(R"(
    kernels { name: "k" axes { name: "n" values: ["8", "16"] } small_axes { name: "n" values: "2" }
              variants { name: "naive" kind: "kernel" reference: true }
              variants { name: "tma" kind: "host" required_arch: "sm_90a"
                         disabled { reason: "hangs" until: "2027-01-31" } } })");
  EXPECT_EQ(Render(KernelsReport(response), Format::kTable), R"(k
  axes      n=8,16
  small     n=2
  variants  naive  reference
            tma    host; needs sm_90a; disabled until 2027-01-31: hangs
)");
}

TEST(Progress, BarShowsThePlaceInTheQueueAndNeverFillsTheLine) {
  const auto run = Parse<v1::Run>(
      R"(progress { total: 4 done: 2 failed: 1 queue_position: 3 activity: "waiting for cuda:0" })");
  EXPECT_EQ(ProgressBar(run, 50), "█████░░░░░ 2/4 (1 failed) place 3 in the queue, w");
}

}  // namespace
}  // namespace gpubench::client
