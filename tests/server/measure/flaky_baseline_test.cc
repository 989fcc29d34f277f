#include "tests/server/measure/group_fixture.h"

namespace gpubench::measure {
namespace {

using testing::HasSubstr;

class FlakyBaseline : public GroupFixture {
 protected:
  FlakyBaseline() { script.time = TenTimesSlower; }

  // A table of Google Benchmark's, whose one row has failed or not.
  static std::string Report(const Moment& now, bool fails) {
    return fmt::format(
        R"({{"context":{{}},"benchmarks":[{{"name":"a","run_type":"iteration",{}"iterations":1,"real_time":{}.0000{:03},"cpu_time":1,"time_unit":"ms"}}]}})",
        fails ? R"("error_occurred":true,"error_message":"flaky",)" : "", TenTimesSlower(now),
        now.load);
  }
};

TEST_F(FlakyBaseline, OneCrashAtAnyLoadAfterItsCheckHidesNoSlowdown) {
  AddPair(TestKind::kCompiled);
  for (const char* arch : {"cpu", "sm_90"}) {
    for (int load = 2; load <= 13; ++load) {
      script.crashes_in_load = [=](const Moment& now) {
        return now.program == "old" && now.load == load;
      };
      EXPECT_EQ(Measure(arch), "regressed") << arch << " " << load;
      EXPECT_THAT(Warning(), HasSubstr("The baseline failed")) << arch << " " << load;
      EXPECT_EQ(Time().rounds_size(), 10);
    }
  }
}

TEST_F(FlakyBaseline, OneThatNeverRecoversKeepsItsGoodRounds) {
  AddPair(TestKind::kCompiled);
  script.crashes_in_sample = [](const Moment& now) {
    return now.program == "old" && now.round >= 8;
  };
  EXPECT_EQ(Measure("cpu"), "regressed");
  EXPECT_EQ(Time().rounds_size(), 7);
  EXPECT_THAT(Warning(), testing::AllOf(HasSubstr("in round 8"), HasSubstr("signal 6")));
}

TEST_F(FlakyBaseline, ItsGoodRoundsOutlastAnotherCasesCrash) {
  Add("new", TestKind::kCompiled);
  Add("crasher", TestKind::kCompiled);
  Add("old", TestKind::kCompiled);
  script.crashes_in_sample = [](const Moment& now) {
    return (now.program == "old" && now.round >= 5) ||
           (now.program == "crasher" && now.round == 11);
  };
  EXPECT_EQ(Measure("cpu"), "regressed");
  EXPECT_EQ(Time().rounds_size(), 4);
  EXPECT_EQ(results.current.at(1).status(), v1::CASE_STATUS_CRASHED);
}

TEST_F(FlakyBaseline, TwoNoisyRoundsProveNothingButASlowdownInThemFailsTheGate) {
  AddPair(TestKind::kCompiled);
  script.noise = [](const Moment&) { return 0.02; };
  script.crashes_in_sample = [](const Moment& now) {
    return now.program == "old" && now.round >= 3;
  };
  EXPECT_EQ(Measure("cpu"), "inconclusive");
  EXPECT_THAT(diff.summary().gate().reasons(), testing::ElementsAre(HasSubstr("too few rounds")));

  script.time = [](const Moment& now) { return now.program == "new" ? 0.5 : 1; };
  Measure("cpu");
  EXPECT_TRUE(diff.summary().gate().passed());
}

TEST_F(FlakyBaseline, OneRoundPassesNoStrictGate) {
  AddPair(TestKind::kCompiled);
  script = {.crashes_in_sample = [](const Moment& now) {
    return now.program == "old" && now.round >= 2;
  }};
  Measure("cpu");
  EXPECT_FALSE(analysis::DiffOf(results.baseline, results.current,
                                {.paired = true, .rules = {.removed = true, .inconclusive = true}})
                   .summary()
                   .gate()
                   .passed());
}

TEST_F(FlakyBaseline, RoundsFromBeforeAnotherCasesCrashServeIfItGivesNoMore) {
  Add("new", TestKind::kCompiled);
  Add("crasher", TestKind::kCompiled);
  Add("old", TestKind::kCompiled);
  script.crashes_in_load = [](const Moment& now) { return now.program == "old" && now.round >= 9; };
  script.crashes_in_sample = [](const Moment& now) {
    return now.program == "crasher" && now.round == 9;
  };
  EXPECT_EQ(Measure("cpu"), "regressed");
  EXPECT_EQ(Time().rounds_size(), 8);
}

TEST_F(FlakyBaseline, AMeasurementThatWasRefutedDoesNotComeBack) {
  AddPair(TestKind::kCompiled);
  script.time = [](const Moment& now) {
    return now.program == "new" && now.process == 1 ? 1.1 : 1;
  };
  script.crashes_in_load = [](const Moment& now) {
    return now.program == "old" && now.process > 2;
  };
  EXPECT_EQ(Measure("sm_90"), "unchanged");
}

TEST_F(FlakyBaseline, ARunThatOnlyChecksWarnsOfItToo) {
  AddPair(TestKind::kCompiled);
  settings.config.set_goal(v1::GOAL_CHECK);
  script.crashes_in_load = [](const Moment& now) { return now.program == "old" && now.load == 2; };
  EXPECT_EQ(Measure("cpu"), "unchanged");
  EXPECT_THAT(Warning(), HasSubstr("outside its rounds"));
}

TEST_F(FlakyBaseline, OneThatCannotBeConfirmedKeepsItsFirstMeasurement) {
  AddPair(TestKind::kPython);
  script.crashes_in_load = [](const Moment& now) {
    return now.program == "old" && now.process > 2;
  };
  EXPECT_EQ(Measure("cpu"), "regressed");
  EXPECT_EQ(Time().rounds_size(), 10);
}

TEST_F(FlakyBaseline, OneWithNoGoodRoundHasFailed) {
  AddPair(TestKind::kCompiled);
  script.crashes_in_sample = [](const Moment& now) { return now.program == "old"; };
  EXPECT_EQ(Measure("cpu"), "fixed");
  EXPECT_EQ(Warning(), "");
}

TEST_F(FlakyBaseline, ACommandThatFailsLateKeepsItsGoodRounds) {
  AddPair(TestKind::kCommand);
  for (const int last_failure : {3, 1000}) {
    script.prints = [=](const Moment& now) {
      return now.program == "old" && now.load >= 3 && now.load <= last_failure ? ""
                                                                               : Report(now, false);
    };
    EXPECT_EQ(Measure("cpu"), "regressed");
    EXPECT_EQ(Time().rounds_size(), last_failure == 3 ? 10 : 2);
    EXPECT_THAT(Warning(), HasSubstr("in round 3"));
  }
}

TEST_F(FlakyBaseline, SoDoesOneCaseOfACommand) {
  AddPair(TestKind::kCommand);
  for (const int last_failure : {5, 1000}) {
    script.prints = [=](const Moment& now) {
      return Report(now, now.program == "old" && now.load >= 5 && now.load <= last_failure);
    };
    EXPECT_EQ(Measure("cpu"), "regressed");
    EXPECT_EQ(Time().rounds_size(), last_failure == 5 ? 10 : 4);
    EXPECT_THAT(Warning(), testing::AllOf(HasSubstr("in round 5"), HasSubstr("flaky")));
  }
}

TEST_F(FlakyBaseline, ACommandsCaseThatFailsOnceTodayIsBroken) {
  AddPair(TestKind::kCommand);
  script.prints = [](const Moment& now) { return Report(now, now.load == 5); };
  EXPECT_EQ(Measure("cpu"), "broken");
}

}  // namespace
}  // namespace gpubench::measure
