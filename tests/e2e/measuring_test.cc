// What becomes of kernels, right and wrong, on the cpu device.
#include <array>
#include <set>

#include "proto/common/words.h"
#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

using Measuring = Lab;

TEST_F(Measuring, EachMisbehavingKernelGetsItsStatusAndTheOthersFinish) {
  Start();
  Use("misbehaving");
  EXPECT_EQ(Client("run --max-time 10ms").exit.code, 1);
  const v1::GetRunResponse run = Results("show --logs");
  const std::vector<std::array<std::string, 3>> expected = {
      {"right", "ok", "^$"},
      {"one_element", "wrong_result",
       R"(y\[37\] is -?[0-9.]+, and right has -?[0-9.]+\. 1 of 100)"},
      {"nan", "wrong_result", R"(y\[37\] is nan)"},
      {"nothing", "wrong_result", "wrote nothing to y"},
      {"past_the_end", "wrong_result", R"(out of bounds: to y\[100\])"},
      {"before_the_start", "wrong_result", R"(out of bounds: to y\[-1\])"},
      {"changes_input", "wrong_result", R"(changed its input: x\[37\])"},
      {"remembers", "wrong_result", "wrong when run again on other input values"},
      {"crashes", "crashed", "illegal memory access"},
      {"loops", "timed_out", "within 1 s"},
      {"prints_forever", "timed_out", "within 1 s"},
      {"typo", "compile_error", "typo.cu:1:[0-9]+: error: .*undeclared_name"},
      {"endless_build", "timed_out", "compile_timeout"},
      {"too_few_args", "compile_error", "takes 4 parameters"},
      {"switched_off", "skipped", "waits for a fix"},
      {"also_right", "ok", "^$"},
  };
  EXPECT_EQ(run.results_size(), expected.size());
  for (const auto& [variant, status, message] : expected) {
    SCOPED_TRACE(variant);
    const v1::CaseResult result = Named(run.results(), "twice/" + variant);
    EXPECT_EQ(Word(result.status()), status);
    EXPECT_THAT(result.message(), ContainsRegex(message));
    EXPECT_EQ(result.metrics().empty(), status != "ok");
    EXPECT_LE(result.log().size(), 64 << 10);
  }
  EXPECT_THAT(Named(run.results(), "twice/prints_forever").log(), HasSubstr("still here"));
  EXPECT_THAT(Warnings(Named(run.results(), "twice/switched_off"), v1::Warning::KIND_OVERDUE),
              HasSubstr("2001-01-31"));
  const v1::Metric speedup = Named(Named(run.results(), "twice/also_right").metrics(), "speedup");
  EXPECT_LT(speedup.interval().low(), speedup.interval().high());
}

TEST_F(Measuring, AToleranceThatZerosWouldMeetIsRefused) {
  Start();
  Use("misbehaving");
  Edit("gpubench.toml", "reference =", "tolerance = { atol = 100 }\nreference =");
  const v1::GetRunResponse run = Results("run --check-only --variant also_right");
  EXPECT_THAT(Statuses(run), ElementsAre("twice/also_right wrong_result"));
  EXPECT_THAT(run.results(0).message(), HasSubstr("all zeros would pass"));
}

TEST_F(Measuring, AFailedReferenceLeavesTheOthersUncheckedAndSaysSo) {
  Start();
  Use("misbehaving");
  Edit("gpubench.toml", R"(reference = "right")", R"(reference = "crashes")");
  const v1::GetRunResponse run = Results("run --check-only --variant crashes,one_element");
  EXPECT_THAT(Warnings(Named(run.results(), "twice/one_element"), v1::Warning::KIND_UNCHECKED),
              HasSubstr("its reference crashes ended as crashed"));
  EXPECT_EQ(run.run().progress().failed(), 1);
}

TEST_F(Measuring, VariantsTakeTurnsForAtLeastTenRoundsAndKeepTheirSamples) {
  Start();
  Use("misbehaving");
  ASSERT_EQ(Client("run --variant right,also_right --max-time 1ms --precision 0.0001%").exit.code,
            0);
  const v1::GetRunResponse run = Results("show --samples");
  std::map<std::uint32_t, std::set<std::uint32_t>> orders;
  std::size_t turns = 0;
  for (const v1::CaseResult& result : run.results()) {
    EXPECT_GE(Named(result.metrics(), "time").rounds_size(), 10);
    EXPECT_EQ(result.stop_reason(), v1::STOP_REASON_BUDGET);
    EXPECT_THAT(Warnings(result, v1::Warning::KIND_IMPRECISE), HasSubstr("--max-time"));
    EXPECT_THAT(result.conditions().compiler(), HasSubstr("g++"));
    for (const v1::Turn& turn : result.turns()) {
      turns += orders[turn.round()].insert(turn.order()).second ? 1 : 0;
      EXPECT_THAT(turn.seconds(), Each(testing::Gt(0)));
    }
  }
  EXPECT_EQ(turns, run.results(0).turns_size() + run.results(1).turns_size());
  EXPECT_GE(orders.size(), 10);
}

TEST_F(Measuring, CheckingTakesNoSamplesButGivesSignalsAndACachedCompileTime) {
  Start();
  Use("sum");
  const v1::CaseResult first = Results("run --check-only").results(0);
  EXPECT_EQ(Named(first.metrics(), "cost").value(), 100);
  EXPECT_THROW(Named(first.metrics(), "time"), std::out_of_range);
  const double built_in = Named(first.metrics(), "compile_time").value();
  EXPECT_GT(built_in, 0);
  EXPECT_EQ(Named(Results("run --check-only").results(0).metrics(), "compile_time").value(),
            built_in);
}

TEST_F(Measuring, AShapeTooLargeIsSkippedWithItsBytes) {
  Start();
  Use("sum");
  Edit("gpubench.toml", R"(value = "n")", R"(value = "10")");
  const v1::GetRunResponse run = Results("run --check-only --axis n=10,1000000000000000");
  EXPECT_THAT(Statuses(run), ElementsAre(EndsWith(" ok"), EndsWith(" skipped")));
  EXPECT_THAT(run.results(1).message(), ContainsRegex("needs [0-9]"));
}

TEST_F(Measuring, AWrongNameStoresNoRun) {
  Start();
  Use("sum");
  Edit("gpubench.toml", "entry =", "entri =");
  const Captured client = Client("run");
  EXPECT_EQ(client.exit.code, 2);
  EXPECT_THAT(client.err, ContainsRegex(R"(gpubench.toml:4: .*Did you mean "entry")"));
  v1::ListRunsResponse runs;
  ReadJson("runs", runs);
  EXPECT_THAT(runs.runs(), IsEmpty());
}

TEST_F(Measuring, ANewUserGoesFromInitToADiffOnThePrivateDaemon) {
  ASSERT_EQ(Client("init").exit.code, 0);
  EXPECT_EQ(Client("run --max-shapes 1 --max-tunings 1 --max-time 10ms").exit.code, 0);
  WriteFile(work() / "row_sum.cu", "#error Not yet.\n");
  EXPECT_EQ(Client("run --max-shapes 1 --max-tunings 1").exit.code, 1);
  EXPECT_EQ(Client("stop").exit.code, 0);
  EXPECT_THAT(Verdicts(Diff("diff previous")), Contains(EndsWith(" broken")));
  EXPECT_EQ(Client("diff previous --gate").exit.code, 1);
  EXPECT_EQ(Client("stop").exit.code, 0);
}

TEST_F(Measuring, TheDefaultToleranceFollowsTheScaleOfWhatIsNotMasked) {
  Start();
  Use("tolerances");
  EXPECT_THAT(Statuses(Results("run scores --check-only --variant rounded")),
              ElementsAre(EndsWith(" ok"), EndsWith(" ok"), EndsWith(" ok")));
  const auto wrong = EndsWith(" wrong_result");
  EXPECT_THAT(Statuses(Results("run scores --check-only --variant wrong")),
              ElementsAre(wrong, wrong, wrong));
}

TEST_F(Measuring, AnUpdateSmallerThanItsToleranceIsRefused) {
  Start();
  Use("tolerances");
  const v1::GetRunResponse run = Results("run step --check-only --variant reversed");
  ASSERT_EQ(run.results_size(), 3);
  EXPECT_EQ(run.results(0).status(), v1::CASE_STATUS_OK);
  EXPECT_THAT(run.results(1).message(), HasSubstr("leaving it as it was would pass"));
  EXPECT_THAT(run.results(2).message(), HasSubstr("1000 of 1000 elements differ"));
}

}  // namespace
}  // namespace gpubench::e2e
