#include "client/format/report.h"

#include <google/protobuf/util/json_util.h>

#include "client/format/markdown.h"
#include "proto/common/describe.h"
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
    results { name: "k/a" kernel: "k" variant: "a" status: CASE_STATUS_OK reference: "k/a"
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

TEST(Results, TableHasAColumnForAResourceOnRequest) {
  EXPECT_THAT(Render(ResultsReport(SomeResults(), {"registers"}), Format::kTable),
              testing::ContainsRegex("registers +mass\nk/a .* ref +32 "));
}

TEST(Results, CsvHasARowForEachMetricAndForEachCaseWithout) {
  EXPECT_EQ(Render(ResultsReport(SomeResults()), Format::kCsv),
            R"(run,case,status,metric,unit,value,low,high,note,kernel,variant
7,k/a,ok,time,s,2e-05,1.99e-05,2.01e-05,Busy.,k,a
7,k/a,ok,registers,,32,,,Busy.,k,a
7,k/b,ok,time,s,1e-05,,,Busy.,k,
7,k/b,ok,mass,,0,,,Busy.,k,
7,k/b,ok,speedup,x,2,,,Busy.,k,
7,k/c/n=1,compile_error,,,,,,"k.cu:1
  ^",k,
7,k/c/n=2,compile_error,,,,,,"k.cu:1
  ^",k,
7,k/d,skipped,,,,,,Needs sm_100.,k,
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
                      change: 0 verdict: VERDICT_UNCHANGED evidence: EVIDENCE_SAMPLES
                      threshold: 0.02 }
            metrics { name: "misses" kind: METRIC_KIND_SIGNAL baseline: 0 current: 3 delta: 3
                      verdict: VERDICT_REGRESSED evidence: EVIDENCE_EXACT } }
    cases { name: "k/c" verdict: VERDICT_IMPROVED warnings { message: "Busy." }
            baseline_status: CASE_STATUS_OK current_status: CASE_STATUS_OK
            metrics { name: "time" unit: "s" kind: METRIC_KIND_TIME baseline: 2e-5 current: 1e-5
                      delta: -1e-5 change: -0.5 interval { low: -0.502 high: -0.498 }
                      verdict: VERDICT_IMPROVED evidence: EVIDENCE_SAMPLES threshold: 0.05 }
            metrics { name: "bandwidth" kind: METRIC_KIND_DERIVED delta: 5 }
            metrics { name: "spills" kind: METRIC_KIND_RESOURCE baseline: 0 current: 0 delta: 0 }
            metrics { name: "registers" kind: METRIC_KIND_RESOURCE baseline: 32 current: 40 delta: 8
                      change: 0.25 verdict: VERDICT_CHANGED } })");
}

TEST(Diff, TablePutsEachVerdictBesideTheNumbersThatEarnedIt) {
  EXPECT_EQ(Render(DiffReport(SomeDiff()), Format::kTable), R"(Baseline: run 1 · p
Current:  run 2 · p
Evidence: samples (stored runs, measured at different times); threshold 2% to 5%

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

TEST(Diff, TableHasARowForAResourceOnRequestAlthoughItIsTheSame) {
  EXPECT_THAT(Render(DiffReport(SomeDiff(), Gating::kNone, {"spills"}), Format::kTable),
              testing::ContainsRegex("· spills +0 +0"));
}

TEST(Diff, CsvGivesACaseWithoutMetricsItsOwnVerdict) {
  EXPECT_THAT(
      Render(DiffReport(SomeDiff()), Format::kCsv),
      testing::StartsWith(
          R"(case,metric,unit,baseline,current,delta,change,low,high,verdict,evidence,note,kernel,variant
k/a,,,,,,,,,broken,,"y[3] is 1, not 2.",,
k/b,time,s,1,1,0,0,,,unchanged,samples,,,
k/b,misses,,0,3,3,,,,regressed,exact,,,
k/c,time,s,2e-05,1e-05,-1e-05,-0.5,-0.502,-0.498,improved,samples,Busy.,,
)"));
}

TEST(Diff, APairedOneNamesItsRevisionAndTheDirectionOfEachSignal) {
  const auto response = Parse<v1::DiffRunsResponse>(R"(
    summary { paired: true counts { verdict: VERDICT_UNCHANGED cases: 1 }
              current { id: 2 notices: "CPU times." baseline { ref: "git:HEAD" git { commit: "0123456789" } } } }
    cases { name: "k/a" verdict: VERDICT_UNCHANGED
            baseline_status: CASE_STATUS_OK current_status: CASE_STATUS_OK
            metrics { name: "time" unit: "s" kind: METRIC_KIND_TIME baseline: 1 current: 1 delta: 0
                      better: BETTER_LOWER verdict: VERDICT_UNCHANGED evidence: EVIDENCE_PAIRED
                      threshold: 0.01 }
            metrics { name: "hits" kind: METRIC_KIND_SIGNAL better: BETTER_HIGHER baseline: 2
                      current: 2 verdict: VERDICT_UNCHANGED } })");
  EXPECT_EQ(Render(DiffReport(response), Format::kTable), R"(Baseline: git:HEAD · 01234567
Current:  run 2
Evidence: paired (both sides took turns on the device); threshold 1%

case        baseline  current  delta  verdict
k/a           1.00 s   1.00 s   0 ns  unchanged
  · hits ↑         2        2         unchanged

↑ higher is better

1 case: 1 unchanged.
Note: CPU times.
)");
}

TEST(Results, BestIsNamedOnlyWhereThereWasARival) {
  v1::GetRunResponse response = SomeResults();
  response.mutable_results(1)->set_best(true);
  EXPECT_THAT(Render(ResultsReport(response), Format::kTable), HasSubstr("2.00x     0  best  [1]"));
  response.mutable_results(1)->set_shape("n=2");
  EXPECT_THAT(Render(ResultsReport(response), Format::kTable), Not(HasSubstr("best")));
}

TEST(Markdown, ADiffLeadsWithItsOutcomeAndFoldsWhatIsUnchanged) {
  v1::DiffRunsResponse response = SomeDiff();
  response.mutable_summary()->mutable_gate()->add_reasons("1 case broken");
  response.mutable_cases()->DeleteSubrange(1, 1);
  *response.add_cases() = Parse<v1::CaseDiff>(R"(name: "k/a|b" verdict: VERDICT_UNCHANGED)");
  EXPECT_EQ(Render(DiffReport(response, Gating::kGate), Format::kMarkdown),
            R"(### gpubench: 3 cases: 1 broken, 1 regressed, 1 improved.

**The gate failed: 1 case broken.**

Time, as a geometric mean: -29.0% ±1.0%

- Baseline: run 1 · p
- Current: run 2 · p
- Evidence: samples (stored runs, measured at different times); threshold 5%
- Note: The drivers differ.

| case | baseline | current | delta | change |  | verdict |
| --- | --: | --: | --: | --: | --- | --- |
| `k/a` | ok | wrong_result |  |  |  | **broken** |
| `k/c` | 20.0 µs | 10.0 µs | -10.0 µs | -50.0% | ±0.2% | improved [1] |
| &emsp;· registers | 32 | 40 | +8 | +25.0% |  | changed |

<details><summary>1 unchanged case</summary>

| case | verdict |
| --- | --- |
| `k/a\|b` | unchanged |

</details>

- [1] Busy.

**wrong_result:** `k/a`

```text
y[3] is 1, not 2.
```
)");
}

TEST(Markdown, OthersTextStaysText) {
  EXPECT_EQ(
      Prose("Ask @team about #12, <b>*now*</b> _or_\n[this](http://x) WWW.x.org :tada: $x$ &lt;"),
      "Ask `@team` about `#12`, `<b>*now*</b>` `_or_` `[this](http://x`) `WWW.x.org` `:tada`: "
      "`$x$` `&lt`;");
  EXPECT_EQ(Prose("Use `diff --remeasure`. A lone ` and \x1b"),
            "Use `diff --remeasure`. A lone `` ` `` and `\\x1b`");
  EXPECT_EQ(CodeSpan("a``b"), "``` a``b ```");
  EXPECT_EQ(Fenced("```\n@all\n"), "````text\n```\n@all\n````\n");
}

TEST(Markdown, FiveThousandCasesFitACommentWorstFirstAndCountTheRest) {
  v1::DiffRunsResponse diff;
  v1::GetRunResponse results;
  const v1::CaseDiff changed = SomeDiff().cases(2);
  const v1::GetRunResponse some = SomeResults();
  for (int i = 0; i < 5000; ++i) {
    (*diff.add_cases() = changed).set_name(fmt::format("k/v/n={}", i));
    *results.add_results() = some.results(0);
    diff.mutable_summary()->add_notices("Many notes.");
  }
  (*results.add_results() = some.results(2)).set_message(std::string(100'000, '`'));

  const std::string text = Render(DiffReport(diff), Format::kMarkdown);
  EXPECT_THAT(text.size(), testing::AllOf(testing::Le(60'000), testing::Gt(59'000)));
  int shown = 0;
  while (text.find(fmt::format("`k/v/n={}`", shown)) != std::string::npos) ++shown;
  EXPECT_THAT(text, HasSubstr(fmt::format("comment: {} of 5000 cases.", 5000 - shown)));
  EXPECT_THAT(Render(ResultsReport(results), Format::kMarkdown),
              testing::AllOf(testing::SizeIs(testing::Le(60'000)),
                             HasSubstr("**compile_error:** `k/c/n=1`")));
}

TEST(Junit, IsWellFormedWhateverALogHolds) {
  v1::GetRunResponse response;
  response.mutable_run()->set_state(v1::RUN_STATE_FINISHED);
  v1::CaseResult& result = *response.add_results();
  result.set_name("k/\"<&>\n");
  result.set_status(v1::CASE_STATUS_CRASHED);
  result.set_message("one \"line\"\nanother");
  result.set_log(std::string("]]>\0\x1b\xff\xEF\xBF\xBF", 9));
  EXPECT_EQ(Render(ResultsReport(response), Format::kJunit),
            R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gpubench" tests="1" failures="1" errors="0">
  <testsuite name="" tests="1" failures="1" errors="0" skipped="0">
    <testcase classname="k" name="k/&quot;&lt;&amp;&gt;\x0a" time="0.000000000">
      <failure type="crashed" message="crashed: one &quot;line&quot;">one &quot;line&quot;
another</failure>
      <system-out>]]&gt;\x00\x1b\xff\uffff</system-out>
    </testcase>
  </testsuite>
</testsuites>
)");
  response.mutable_run()->set_state(v1::RUN_STATE_CANCELLED);
  EXPECT_THAT(Render(ResultsReport(response), Format::kJunit),
              HasSubstr(R"(<failure type="cancelled")"));
}

TEST(Junit, FailsExactlyWhenTheGateDoes) {
  EXPECT_THAT(Render(DiffReport(SomeDiff()), Format::kJunit),
              testing::AllOf(HasSubstr(R"(tests="3" failures="2")"),
                             HasSubstr(R"(message="regressed: misses: 0 → 3")"),
                             HasSubstr("Warning: Busy.")));
  auto response = Parse<v1::DiffRunsResponse>(R"(
    summary { gate { passed: true } } cases { verdict: VERDICT_INCONCLUSIVE }
    cases { verdict: VERDICT_REMOVED } cases { verdict: VERDICT_FAILING })");
  EXPECT_THAT(Render(DiffReport(response), Format::kJunit),
              HasSubstr(R"(failures="0" errors="0" skipped="3")"));
  *response.mutable_summary()->mutable_gate() = Parse<v1::Gate>("reasons: 'none in common'");
  EXPECT_THAT(Render(DiffReport(response, Gating::kStrict), Format::kJunit),
              HasSubstr(R"(tests="3" failures="2")"));
  EXPECT_THAT(Render(DiffReport(response), Format::kJunit),
              HasSubstr("The gate failed: none in common."));
}

TEST(Junit, LeadsWithChangedTermsAndNotWithTheTime) {
  const auto response = Parse<v1::DiffRunsResponse>(R"(cases {
    verdict: VERDICT_INCONCLUSIVE warnings { kind: KIND_TERMS message: "Its terms changed." }
    metrics { name: "time" baseline: 9 current: 1 verdict: VERDICT_INCONCLUSIVE } })");
  EXPECT_THAT(Render(DiffReport(response), Format::kJunit),
              HasSubstr(R"(message="inconclusive: Its terms changed.")"));
}

TEST(History, MarksEachChangeAndGivesItsCommits) {
  const auto response = Parse<v1::GetHistoryResponse>(R"(history {
    case_name: "k/new" metric: "time" unit: "s" better: BETTER_LOWER project: "p"
    points { run_id: 1 value: 1 case_name: "k/old" git { commit: "aaaaaaaaaa" } }
    points { run_id: 2 value: 1 case_name: "k/new" git { commit: "bbbbbbbbbb" } }
    points { run_id: 4 value: 2 case_name: "k/new" git { commit: "cccccccccc" branch: "=main" } }
    points { run_id: 5 value: 1.4 case_name: "k/new" git { commit: "cccccccccc" dirty: true } }
    changes { index: 2 before: 1 after: 2 change: 1 verdict: VERDICT_REGRESSED }
    changes { index: 3 before: 2 after: 1.4 change: -0.3 verdict: VERDICT_IMPROVED } })");
  EXPECT_THAT(Render(HistoryReport(response), Format::kTable), testing::StartsWith(R"(k/new
time, lower is better · p

▁▁█▄
  ^^
4 runs, oldest first. Lowest 1.00 s, highest 2.00 s.

changed in  commits             before   after   change  verdict
run 4       bbbbbbbb..cccccccc  1.00 s  2.00 s  +100.0%  regressed
run 5       edits on cccccccc   2.00 s  1.40 s   -30.0%  improved
)"));
  EXPECT_THAT(Render(HistoryReport(response), Format::kTable), testing::EndsWith("k/old\n"));
  EXPECT_THAT(
      Render(HistoryReport(response), Format::kCsv),
      HasSubstr(
          "\n4,1970-01-01T00:00:00Z,cccccccccc,'=main,false,k/new,time,s,2,,,1,regressed,\n"));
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
