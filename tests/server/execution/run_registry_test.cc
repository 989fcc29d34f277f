#include "server/execution/run_registry.h"

#include "proto/common/words.h"
#include "server/common/sleep.h"
#include "tests/support.h"

namespace gpubench::execution {
namespace {

// A daemon's death is played by the mark that its run has at that moment.
class Deaths : public testing::Test {
 protected:
  enum class Does : std::uint8_t { kRun, kWait, kMeasureAGroup };

  // Starts a daemon, lets its run get that far, and kills it. Gives the run as it is then stored.
  v1::Run DieWhile(Does does, bool is_killed = true) {
    std::atomic<bool> has_arrived = false;
    const auto execute = [&](const Prepared&, const Reporter& reporter,
                             const std::stop_token& stop) {
      if (does == Does::kWait) reporter.running(false);
      if (does == Does::kMeasureAGroup)
        reporter.measured({.current = {Parse<v1::CaseResult>(fmt::format(
                               "name: 'k{0}' position: {0} status: CASE_STATUS_OK", groups++))}},
                          {});
      has_arrived = true;
      Sleep(std::chrono::hours(1), stop);
      throw Error(Code::kCancelled, "Cancelled.");
    };
    const TempDir at_death;
    {
      RunRegistry registry(db, data, {}, meters,
                           {.prepare =
                                [](auto&, auto&) {
                                  return Prepared{.run = Parse<v1::Run>("state: RUN_STATE_QUEUED")};
                                },
                            .prepare_rest = [](auto&) { return Prepared(); },
                            .execute = execute});
      if (registry.Unended().empty() && !storage::FindRun(db, 1))
        registry.Submit(access::Caller::Operator("ada"), {});
      while (!has_arrived && !registry.Unended().empty()) std::this_thread::yield();
      if (has_arrived) std::filesystem::copy(data.path() / "marks", at_death.path());
    }
    if (is_killed)
      std::filesystem::copy(
          at_death.path(), data.path() / "marks",
          std::filesystem::copy_options::skip_existing | std::filesystem::copy_options::recursive);
    return storage::FindRun(db, 1).value();
  }

  TempDir folder;
  records::DataFolder data{folder.path(), 0};
  storage::Database db{folder.path() / records::kDatabaseFile};
  telemetry::Meters meters;
  int groups = 0;
};

TEST_F(Deaths, ARunThatWasRunningAtTwoWithNoProgressIsFailed) {
  EXPECT_FALSE(HasEnded(DieWhile(Does::kRun).state()));
  EXPECT_FALSE(HasEnded(DieWhile(Does::kRun).state()));
  const v1::Run run = DieWhile(Does::kRun);
  EXPECT_EQ(run.state(), v1::RUN_STATE_FAILED);
  EXPECT_THAT(run.error(), testing::HasSubstr("The daemon died twice while this run was running"));
}

TEST_F(Deaths, ACleanStopBetweenTheTwoDoesNotSaveIt) {
  DieWhile(Does::kRun);
  DieWhile(Does::kRun, /*is_killed=*/false);
  DieWhile(Does::kRun);
  EXPECT_EQ(DieWhile(Does::kRun).state(), v1::RUN_STATE_FAILED);
}

TEST_F(Deaths, ARunThatMakesProgressOrOnlyWaitsOrIsStoppedCleanlyGoesOn) {
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(HasEnded(DieWhile(Does::kMeasureAGroup).state()));
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(HasEnded(DieWhile(Does::kWait).state()));
  for (int i = 0; i < 3; ++i)
    EXPECT_FALSE(HasEnded(DieWhile(Does::kRun, /*is_killed=*/false).state()));
}

}  // namespace
}  // namespace gpubench::execution
