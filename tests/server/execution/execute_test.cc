#include "server/execution/execute.h"

#include "tests/server/build/fake_compilers.h"
#include "tests/server/measure/scripted_lease.h"

namespace gpubench::execution {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Executing : public testing::Test, private pool::LeaseSource {
 protected:
  Executing() {
    prepared.run = Parse<v1::Run>("config { goal: GOAL_MEASURE mode: MODE_COLD max_seconds: 1 }");
    prepared.device_ids = {"sm_90"};
    for (const char* name : {"a", "b", "c"})
      prepared.plan.groups.push_back({.name = name, .cases = {build::CompiledCase(name, name)}});
  }

  // Gives the run's error.
  std::string RunToEnd() {
    const Facilities facilities{compilers.queue, *this,         meters, {}, {},
                                Seconds(100),    clock.source()};
    const Reporter reporter{
        .doing = [](auto, auto&) {},
        .measured = [&](const measure::Results& results,
                        Seconds) { reported.push_back(results.current.at(0).name()); },
        .running = [&](bool now) { is_running = now; }};
    return ErrorOf([&] { Execute(facilities, prepared, reporter, stop.get_token()); });
  }

  void LoseDeviceInLeases(int first, int last) {
    script.time = [=, this](const measure::Moment& now) -> double {
      if (leases >= first && leases <= last && now.round == 8)
        throw pool::DeviceLost(1, "It fell off the bus.");
      return 1;
    };
  }

  build::FakeCompilers compilers;
  telemetry::Meters meters;
  measure::Script script;
  measure::FakeClock clock;
  std::function<void()> while_waiting = [] {};
  std::stop_source stop;
  Prepared prepared;
  std::vector<std::string> reported;
  bool is_running = true;
  bool is_rented = false;
  bool is_forgotten = false;
  int leases = 0;

 private:
  std::unique_ptr<pool::Lease> Acquire(const pool::LeaseRequest& /*request*/) override {
    ++leases;
    while_waiting();
    return std::make_unique<measure::ScriptedLease>("sm_90", script, clock);
  }
  bool IsRented(const std::string& /*id*/) const override { return is_rented; }
  void RetryFailedDevices(const std::vector<std::string>& /*ids*/) override {}
  void Forget(std::int64_t /*run_id*/) override { is_forgotten = true; }
};

TEST_F(Executing, AGroupThatLosesItsDeviceGetsAnother) {
  LoseDeviceInLeases(2, 2);
  EXPECT_EQ(RunToEnd(), "(no error)");
  EXPECT_THAT(reported, ElementsAre("a", "b", "c"));
  EXPECT_EQ(leases, 4);
}

TEST_F(Executing, AGroupThatLosesTwoFailsTheRunAndWhatWasMeasuredStays) {
  LoseDeviceInLeases(2, 3);
  EXPECT_EQ(RunToEnd(), "b lost its device 2 times. It fell off the bus.");
  EXPECT_THAT(reported, ElementsAre("a"));
  EXPECT_TRUE(is_forgotten);
}

TEST_F(Executing, WaitingForADeviceIsNeitherRunningNorCountedAgainstTheLimit) {
  while_waiting = [&] {
    EXPECT_FALSE(is_running);
    clock.Advance(Seconds(1000));
  };
  script.time = [&](const measure::Moment&) {
    EXPECT_TRUE(is_running);
    return 1;
  };
  EXPECT_EQ(RunToEnd(), "(no error)");
}

TEST_F(Executing, TheTimeBeforeARestartCountsAgainstTheLimit) {
  prepared.run.mutable_progress()->set_seconds(99.99);
  EXPECT_THAT(RunToEnd(), HasSubstr("longer than the 100 s"));
  EXPECT_THAT(reported, ElementsAre("a"));
}

TEST_F(Executing, ARentedDeviceIsAskedForOnlyWhenAllIsBuilt) {
  is_rented = true;
  while_waiting = [&] { EXPECT_EQ(compilers.calls, 3); };
  EXPECT_EQ(RunToEnd(), "(no error)");
}

TEST_F(Executing, AGroupThatDoesNotCompileTakesNoDevice) {
  compilers.change = [](const wire::BuildSpec& spec, pool::Outcome& outcome) {
    if (spec.source() == "b")
      outcome.reply.mutable_build()->set_outcome(wire::BuildResult::OUTCOME_COMPILE_ERROR);
  };
  EXPECT_EQ(RunToEnd(), "(no error)");
  EXPECT_THAT(reported, ElementsAre("a", "b", "c"));
  EXPECT_EQ(leases, 2);
}

TEST_F(Executing, ACancelledRunTakesNoFurtherGroup) {
  while_waiting = [&] { stop.request_stop(); };
  EXPECT_EQ(RunToEnd(), "Cancelled.");
  EXPECT_EQ(leases, 1);
}

}  // namespace
}  // namespace gpubench::execution
