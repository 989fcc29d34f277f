#include "tests/server/measure/group_fixture.h"

namespace gpubench::measure {
namespace {

using Rounds = GroupFixture;

TEST_F(Rounds, ASteadyPairStopsAfterTheFewestRounds) {
  AddPair(TestKind::kCompiled);
  EXPECT_EQ(Measure("cpu"), "unchanged");
  EXPECT_EQ(Time().rounds_size(), 10);
  EXPECT_EQ(results.current[0].stop_reason(), v1::STOP_REASON_PRECISE);
}

TEST_F(Rounds, ANoisyCaseStopsWhenItsBudgetIsSpent) {
  Add("new", TestKind::kCompiled);
  script.noise = [](const Moment&) { return 0.2; };
  settings.config.set_max_seconds(0.25);
  Measure("cpu");
  EXPECT_EQ(results.current[0].stop_reason(), v1::STOP_REASON_BUDGET);
  EXPECT_NEAR(Time().rounds_size(), 31, 1);
}

TEST_F(Rounds, ACrashInRoundEightEndsThatCaseAndTheOthersStartAgain) {
  Add("new", TestKind::kCompiled);
  Add("crasher", TestKind::kCompiled);
  script.crashes_in_sample = [](const Moment& now) {
    return now.program == "crasher" && now.round == 8;
  };
  script.time = [](const Moment& now) { return now.round <= 8 ? 5 : 1; };
  Measure("cpu");
  EXPECT_EQ(results.current.at(1).status(), v1::CASE_STATUS_CRASHED);
  EXPECT_NEAR(Time().value(), 1e-3, 1e-5) << "No round from beside the crasher may count.";
}

TEST_F(Rounds, ACaseThatCrashesOnceIsBrokenAlthoughItsBaselineWouldBeForgiven) {
  AddPair(TestKind::kCompiled);
  script.crashes_in_sample = [](const Moment& now) {
    return now.program == "new" && now.round == 8;
  };
  EXPECT_EQ(Measure("cpu"), "broken");
}

TEST_F(Rounds, ALostDeviceIsNoCasesFault) {
  AddPair(TestKind::kCompiled);
  script.time = [](const Moment& now) -> double {
    if (now.round == 4) throw pool::DeviceLost(1, "It fell off the bus.");
    return 1;
  };
  EXPECT_THROW(Measure("sm_90"), pool::DeviceLost);
}

TEST_F(Rounds, ACommandsOwnRepetitionsDoNotEndItsRounds) {
  AddPair(TestKind::kCommand);
  script.prints = [](const Moment& now) {
    // One side is unlucky in its first process.
    const int time = now.program == "new" && now.load == 1 ? 2 : 1;
    std::string rows;
    for (int i = 0; i < 12; ++i) {
      rows += fmt::format(
          R"({}{{"name":"a","run_type":"iteration","iterations":1,"real_time":{}.000{},"cpu_time":1,"time_unit":"ms"}})",
          i == 0 ? "" : ",", time, i);
    }
    return R"({"context":{},"benchmarks":[)" + rows + "]}";
  };
  EXPECT_NE(Measure("cpu"), "regressed");
  EXPECT_GE(processes, 20);
}

class KindChange : public GroupFixture,
                   public testing::WithParamInterface<std::tuple<TestKind, TestKind>> {};

TEST_P(KindChange, IsComparedOrElseFailsTheGate) {
  const auto [now, before] = GetParam();
  Add("new", now);
  Add("old", before);
  script.prints = [](const Moment&) { return "name,value,unit\na,1,ms\n"; };
  const bool names_differ = (now == TestKind::kCommand) != (before == TestKind::kCommand);
  EXPECT_EQ(Measure("cpu"), names_differ ? "added" : "unchanged");
  EXPECT_EQ(diff.summary().gate().passed(), !names_differ);
  EXPECT_EQ(results.baseline.at(0).status(), v1::CASE_STATUS_OK);
}

const auto kKinds = testing::Values(TestKind::kCompiled, TestKind::kPython, TestKind::kCommand);
INSTANTIATE_TEST_SUITE_P(Each, KindChange, testing::Combine(kKinds, kKinds));

}  // namespace
}  // namespace gpubench::measure
