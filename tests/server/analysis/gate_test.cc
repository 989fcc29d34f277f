// What each gate makes of each thing that can happen to a case.
#include "proto/common/describe_diff.h"
#include "tests/server/analysis/diff_of.h"
#include "tests/server/analysis/metrics.h"

namespace gpubench::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kName = "k/fast";

v1::CaseResult Usual(const std::string& more = "", double time = 1) {
  return With(With(Timed(kName, time), R"(
      reference: 'k/naive' timer: TIMER_DEVICE
      terms { name: 'args.y' value: 'f32[8] out' }
      terms { name: 'args.y.tolerance' value: 'the default' }
      outputs { name: 'y' mean: 1 root_mean_square: 2 min: -3 max: 3 rtol: 1e-4 atol: 2e-4 }
      metrics { name: 'spills' value: 0 kind: METRIC_KIND_RESOURCE better: BETTER_LOWER exact: true })"),
              more);
}

// Usual(), twice as fast, after `edit`.
v1::CaseResult Faster(const std::function<void(v1::CaseResult&)>& edit) {
  v1::CaseResult result = Usual("", 0.5);
  edit(result);
  return result;
}

void Loosen(v1::CaseResult& result) {
  result.mutable_terms(1)->set_value("rtol 0.2");
  result.mutable_outputs(0)->set_rtol(0.2);
}

struct Row {
  std::string what;
  std::optional<v1::CaseResult> baseline;
  std::optional<v1::CaseResult> current;
  std::string verdict;
  // "gate" if every gate fails; otherwise the words of --fail-on that fail it.
  std::string fails;
  bool paired = true;
};

std::vector<Row> RowsOfStatuses() {
  const v1::CaseResult crashed = Ended(kName, "CRASHED");
  const v1::CaseResult skipped = Ended(kName, "SKIPPED");
  const v1::CaseResult unlaunchable = With(skipped, "unlaunchable: true");
  const v1::CaseResult starved = With(unlaunchable, "lacked_memory: true");
  return {
      {"nothing", Usual(), Usual(), "unchanged", ""},
      {"faster", Usual(), Usual("", 0.5), "improved", ""},
      {"slower", Usual(), Usual("", 2), "regressed", "gate"},
      {"maybe drift", Usual(), Usual("", 1.1), "inconclusive", "inconclusive", false},
      {"crashes", Usual(), crashed, "broken", "gate"},
      {"new, and crashes", {}, crashed, "broken", "gate"},
      {"new", {}, Usual(), "added", ""},
      {"mended", crashed, Usual(), "fixed", ""},
      {"still crashes", crashed, crashed, "failing", ""},
      {"cannot launch now", Usual(), unlaunchable, "broken", "gate"},
      {"never could launch", unlaunchable, unlaunchable, "skipped", ""},
      {"can launch now", unlaunchable, Usual(), "added", ""},
      {"the baseline was starved", starved, Usual(), "inconclusive", "inconclusive"},
      {"the baseline was starved, alone", starved, Usual(), "added", "", false},
      {"crowded the baseline out", With(starved, "terms { name: 'args.y' value: 'f32[64] out' }"),
       Usual(), "inconclusive", "terms inconclusive"},
      {"lost a metric",
       Usual("metrics { name: 'gbps' value: 9 kind: METRIC_KIND_SIGNAL better: BETTER_HIGHER }"),
       Usual(), "inconclusive", "terms inconclusive"},
      {"deleted", Usual(), {}, "removed", "removed"},
      {"skipped by choice", Usual(), skipped, "skipped", "removed"},
      {"lacks a compiler", Usual(), With(skipped, "warnings { kind: KIND_NO_COMPILER }"), "skipped",
       "gate"}};
}

std::vector<Row> RowsOfEdits() {
  const std::string differs = "warnings { kind: KIND_OUTPUTS_DIFFER } ";
  const auto move_mean = [](v1::CaseResult& r) { r.mutable_outputs(0)->set_mean(1.1); };
  return {
      {"smaller", Usual(), Faster([](auto& r) { r.mutable_terms(0)->set_value("f32[1] out"); }),
       "inconclusive", "terms inconclusive"},
      {"another arg", Usual(), Usual("terms { name: 'args.z' value: 'i32 1' }"), "inconclusive",
       "terms inconclusive"},
      {"another check", Usual("terms { name: 'check' value: 'f' digest: 'a' }"),
       Usual("terms { name: 'check' value: 'f' digest: 'b' }"), "inconclusive",
       "terms inconclusive"},
      {"the same formula, respelt", Usual("terms { name: 'args.x.init' value: 'i+1' digest: 'a' }"),
       Usual("terms { name: 'args.x.init' value: 'i + 1' digest: 'a' }"), "unchanged", ""},
      {"a signal is dropped", Usual("terms { name: 'signals.cost' value: 'sum(y)' }"), Usual(),
       "inconclusive", "terms inconclusive"},
      {"a signal is added", Usual(), Usual("terms { name: 'signals.cost' value: 'sum(y)' }"),
       "unchanged", ""},
      {"another timer", Usual(), Usual("timer: TIMER_WALL"), "inconclusive", "terms inconclusive"},
      {"no longer timed", Usual(),
       Faster([](auto& r) { r.mutable_metrics()->DeleteSubrange(0, 1); }), "inconclusive",
       "terms inconclusive"},
      {"another direction", Usual(),
       Faster([](auto& r) { r.mutable_metrics(0)->set_better(v1::BETTER_NONE); }), "inconclusive",
       "terms inconclusive"},
      {"another reference", Usual(), Usual("reference: 'k/fast'"), "inconclusive",
       "terms inconclusive"},
      {"no reference", Usual(), Faster([](auto& r) { r.clear_reference(); }), "inconclusive",
       "terms inconclusive"},
      {"a first reference", Faster([](auto& r) { r.clear_reference(); }), Usual("", 0.5),
       "unchanged", ""},
      {"needs a looser tolerance", Usual(), Faster(Loosen), "inconclusive", "terms inconclusive"},
      {"does not need it", Usual(), With(Faster(Loosen), "fits_baseline_tolerance: true"),
       "improved", ""},
      {"stored, and the same outputs", Usual(), Faster(Loosen), "improved", "", false},
      {"stored, and may need it", Usual(), Faster([&](auto& r) {
         Loosen(r);
         move_mean(r);
       }),
       "inconclusive", "terms inconclusive", false},
      {"stored, and tighter", Faster([&](auto& r) {
         Loosen(r);
         move_mean(r);
       }),
       Usual("", 0.5), "unchanged", "", false},
      {"other outputs, vouched for", Usual(), Usual(differs), "unchanged", ""},
      {"the reference is wrong too", Usual(), Usual(differs + "reference_differs: true"),
       "inconclusive", "outputs inconclusive"},
      {"other outputs, unchecked", Usual("reference: 'k/fast'"),
       Usual(differs + "reference: 'k/fast'"), "inconclusive", "outputs inconclusive"},
      {"stored, other outputs", Usual(), Faster(move_mean), "inconclusive", "outputs inconclusive",
       false},
      {"stored, rounded otherwise", Usual(),
       Faster([](auto& r) { r.mutable_outputs(0)->set_max(3.0009); }), "improved", "", false},
      {"slower, under a raised threshold", Usual(),
       [] {
         v1::CaseResult r = Usual("", 1.5);
         r.mutable_metrics(0)->set_threshold(0.99);
         return r;
       }(),
       "regressed", "gate"},
      {"spills", Usual(), Faster([](auto& r) { r.mutable_metrics(1)->set_value(64); }), "improved",
       "spills"},
      {"spills are no longer reported", Usual(),
       Faster([](auto& r) { r.mutable_metrics()->RemoveLast(); }), "improved", "spills"}};
}

GateRules FailOn(const std::string& word) {
  v1::DiffRunsRequest request;
  request.add_fail_on(word);
  return RulesOf(request);
}

TEST(Gate, AccountsForEveryCase) {
  std::vector<Row> rows = RowsOfStatuses();
  std::ranges::move(RowsOfEdits(), std::back_inserter(rows));
  for (const Row& row : rows) {
    SCOPED_TRACE(row.what);
    // Beside a case that is fine, so that only this one can fail a gate.
    Cases baseline = {With(Usual(), "name: 'k/other'")};
    Cases current = baseline;
    if (row.baseline) baseline.push_back(*row.baseline);
    if (row.current) current.push_back(*row.current);
    const auto fails = [&](const GateRules& rules) {
      const v1::DiffRunsResponse diff =
          DiffOf(baseline, current, {.paired = row.paired, .rules = rules});
      const bool has_failed = !diff.summary().gate().passed();
      EXPECT_EQ(std::ranges::find(diff.cases(), kName, &v1::CaseDiff::name)->fails_gate(),
                has_failed);
      return has_failed;
    };
    EXPECT_THAT(Verdicts(DiffOf(baseline, current, {.paired = row.paired})),
                Contains(kName + (" " + row.verdict)));
    EXPECT_EQ(fails({}), row.fails == "gate");
    for (const char* word : {"terms", "outputs", "removed", "inconclusive", "spills"})
      EXPECT_EQ(fails(FailOn(word)),
                row.fails == "gate" || row.fails.find(word) != std::string::npos)
          << word;
    EXPECT_EQ(fails(RulesOf(Parse<v1::DiffRunsRequest>("strict: true"))),
              !row.fails.empty() && row.fails != "spills");
  }
}

TEST(Gate, SaysWhatChangedAndPraisesNoMetricOfThatCase) {
  const v1::DiffRunsResponse diff = DiffOf(
      Cases{Usual()}, Cases{Faster([](auto& r) { r.mutable_terms(0)->set_value("f32[1] out"); })},
      {.paired = true});
  EXPECT_EQ(diff.cases(0).warnings().at(0).message(),
            "Its terms changed: args.y was f32[8] out, and is f32[1] out now.");
  for (const v1::MetricDiff& metric : diff.cases(0).metrics())
    EXPECT_EQ(metric.verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_FALSE(diff.summary().has_time_change());
}

TEST(Gate, TheReportShowsANamedMetricThatFailsIt) {
  const auto with_speedup = [](double value) {
    return Usual(
        fmt::format("metrics {{ name: 'speedup' value: {} kind: METRIC_KIND_DERIVED better: "
                    "BETTER_HIGHER exact: true }}",
                    value));
  };
  const v1::DiffRunsResponse slower = DiffOf(Cases{with_speedup(4)}, Cases{with_speedup(2)},
                                             {.paired = true, .rules = FailOn("speedup")});
  EXPECT_FALSE(slower.summary().gate().passed());
  EXPECT_TRUE(IsShown(*slower.cases(0).metrics().rbegin()));
  const v1::DiffRunsResponse gone =
      DiffOf(Cases{with_speedup(4)}, Cases{Usual()}, {.paired = true, .rules = FailOn("speedup")});
  EXPECT_EQ(gone.cases(0).warnings().at(0).message(),
            "speedup is no longer reported, and --fail-on names it.");
}

TEST(Gate, FailsWhereNothingCouldBeCompared) {
  for (const char* status : {"CRASHED", "SKIPPED"}) {
    const Cases both = {Ended("a", status)};
    EXPECT_THAT(DiffOf(both, both, {}).summary().gate().reasons(),
                ElementsAre(HasSubstr("nothing was compared")));
    EXPECT_TRUE(DiffOf(both, both, {.shards_overlap = true}).summary().gate().passed());
  }
  const Cases usual = {Usual()};
  EXPECT_THAT(DiffOf(usual, usual, {.rules = FailOn("registers")}).summary().gate().reasons(),
              ElementsAre("no case has the metric registers on both sides"));
}

TEST(Gate, AReferenceThatWasNotSelectedIsBrokenOnlyIfItWorked) {
  v1::CaseResult unserved =
      Usual("failed_references { name: 'k/naive' status: CASE_STATUS_COMPILE_ERROR }");
  unserved.clear_reference();
  EXPECT_THAT(Verdicts(DiffOf(Cases{Usual()}, Cases{unserved}, {})),
              ElementsAre("k/naive broken", "k/fast inconclusive"));
  EXPECT_THAT(Verdicts(DiffOf(Cases{unserved}, Cases{unserved}, {})),
              ElementsAre("k/fast unchanged"));
}

TEST(Gate, SaysThatTheStricterThresholdApplies) {
  Cases sides = {Usual(), Usual("", 1.1)};
  sides[0].mutable_metrics(0)->set_threshold(0.2);
  sides[1].mutable_metrics(0)->set_threshold(0.99);
  const v1::DiffRunsResponse diff = DiffOf({sides.data(), 1}, {&sides[1], 1}, {.paired = true});
  EXPECT_DOUBLE_EQ(diff.cases(0).metrics(0).threshold(), 0.2);
  EXPECT_THAT(diff.summary().notices(),
              ElementsAre(HasSubstr("20% in the baseline, 99% now. The stricter")));
}

}  // namespace
}  // namespace gpubench::analysis
