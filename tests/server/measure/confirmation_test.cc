#include "tests/server/measure/group_fixture.h"

namespace gpubench::measure {
namespace {

class Confirmation : public GroupFixture {
 protected:
  // The verdict on a GPU whose first, second and third workers find these ratios.
  std::string WithWorkers(const std::vector<double>& ratios) {
    script.time = [=](const Moment& now) {
      return now.program == "new" ? ratios.at(now.process - 1) : 1;
    };
    const std::string verdict = Measure("sm_90");
    EXPECT_EQ(processes, std::ssize(ratios));
    return verdict;
  }
};

TEST_F(Confirmation, AChangeOnAGpuStandsOnlyIfTwoWorkersHaveSeenIt) {
  AddPair(TestKind::kCompiled);
  EXPECT_EQ(WithWorkers({1}), "unchanged");
  EXPECT_EQ(WithWorkers({1.1, 1.1}), "regressed");
  EXPECT_EQ(WithWorkers({1.1, 1, 1.1}), "regressed");
  EXPECT_EQ(WithWorkers({1.1, 1, 1}), "unchanged");
  EXPECT_EQ(WithWorkers({1.1, 0.9, 0.9}), "improved");
  EXPECT_EQ(WithWorkers({1.1, 1, 0.9}), "unchanged");
}

TEST_F(Confirmation, AllOfAGroupsTimesComeFromOneWorker) {
  Add("new", TestKind::kCompiled);
  Add("other", TestKind::kCompiled);
  Add("old", TestKind::kCompiled);
  script.time = [](const Moment& now) { return TenTimesSlower(now) * now.process; };
  EXPECT_EQ(Measure("sm_90"), "regressed");
  EXPECT_NEAR(Time().value() / analysis::FindMetric(results.current.at(1), "time")->value(), 10,
              0.01);
}

TEST_F(Confirmation, AnInconclusiveSecondWorkerCallsForAThird) {
  AddPair(TestKind::kCompiled);
  script.noise = [](const Moment& now) { return now.process == 2 ? 1 : 1e-4; };
  EXPECT_EQ(WithWorkers({1.05, 1.05, 1.05}), "regressed");
}

TEST_F(Confirmation, WhatOnlyTheDiffsOwnCountWouldProveIsConfirmedToo) {
  AddPair(TestKind::kCompiled);
  settings.comparisons = 1'000'000'000'000;
  script.noise = [](const Moment& now) { return now.process == 1 ? 0.05 : 1e-4; };
  EXPECT_EQ(WithWorkers({1.045, 1, 1}), "unchanged");
}

TEST_F(Confirmation, CompiledCodeOnTheCpuDeviceNeedsNoneSinceEachRoundIsAProcess) {
  AddPair(TestKind::kCompiled);
  script.time = TenTimesSlower;
  EXPECT_EQ(Measure("cpu"), "regressed");
  EXPECT_EQ(processes, 11);
}

TEST_F(Confirmation, CoresThatDifferInSpeedFavourNeitherProcess) {
  AddPair(TestKind::kPython);
  script.time = [](const Moment& now) { return now.core == 1 ? 1.1 : 1; };
  EXPECT_EQ(Measure("sm_90"), "unchanged");
  EXPECT_EQ(processes, 2);
}

TEST_F(Confirmation, OnePythonProcessThatIsFastHidesNoRegressionOnTheHost) {
  AddPair(TestKind::kPython);
  script.time = [](const Moment& now) { return now.program == "new" && now.process > 2 ? 1.1 : 1; };
  EXPECT_EQ(Measure("cpu"), "regressed");
}

TEST_F(Confirmation, OnePythonProcessThatIsSlowIsNoRegression) {
  AddPair(TestKind::kPython);
  script.time = [](const Moment& now) { return now.process == 1 ? 1.1 : 1; };
  EXPECT_EQ(Measure("cpu"), "unchanged");
  script.time = TenTimesSlower;
  EXPECT_EQ(Measure("cpu"), "regressed");
  EXPECT_EQ(processes, 2 + 2 * Time().rounds_size());
}

TEST_F(Confirmation, ARefutedVerdictDoesNotComeBackWithAFlakyBaseline) {
  AddPair(TestKind::kPython);
  script.time = [](const Moment& now) { return now.program == "new" && now.process > 2 ? 2 : 1; };
  script.crashes_in_sample = [](const Moment& now) {
    return now.program == "old" && now.process > 8;
  };
  EXPECT_EQ(Measure("cpu"), "regressed");
}

}  // namespace
}  // namespace gpubench::measure
