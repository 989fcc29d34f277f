// Limits, backups, retention and a full disk.
#include <thread>

#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Upkeep : public Lab {
 protected:
  void Post(const std::string& flags) {
    WriteFile(work() / "r.csv", "name,value,unit\nparse,1,ms\n");
    const Captured post = Client("post r.csv " + flags);
    ASSERT_EQ(post.exit.code, 0) << post.err;
  }

  std::vector<int> Ids() {
    v1::ListRunsResponse list;
    ReadJson("runs", list);
    std::vector<int> ids;
    for (const v1::Run& run : list.runs()) ids.push_back(static_cast<int>(run.id()));
    std::ranges::sort(ids);
    return ids;
  }
};

TEST_F(Upkeep, TheQueueRefusesAUserWhoHasFilledTheirShareAndThenAll) {
  Configure("limits = { queue = 3, queue_per_user = 2 }");
  Start();
  Use("sum");
  ASSERT_EQ(Client("admin drain cpu").exit.code, 0);
  const std::string ada = NewToken("ada", "--role run");
  for (int i = 0; i < 2; ++i) ASSERT_EQ(As(ada, "run --detach").exit.code, 0);
  EXPECT_THAT(As(ada, "run --detach").err, HasSubstr("You already have 2 runs"));
  ASSERT_EQ(Client("run --detach").exit.code, 0);
  EXPECT_THAT(Client("run --detach").err, HasSubstr("3 runs are already queued"));
  ASSERT_EQ(As(ada, "cancel").exit.code, 0);
  EXPECT_EQ(Client("run --detach").exit.code, 0);
}

TEST_F(Upkeep, ARunEndsAtItsTimeLimit) {
  Configure("limits.run_time = '1s'");
  Start();
  Use("sum");
  Edit("sum.cc", "*cost = price;", "for (volatile int forever = 1; forever;) {}");
  const v1::Run run = Results("run --check-only").run();
  EXPECT_EQ(run.state(), v1::RUN_STATE_FAILED);
  EXPECT_THAT(run.error(), HasSubstr("longer than the 1 s"));
}

TEST_F(Upkeep, SigtermLeavesQueuedRunsForTheNextDaemonAndNoTemporaryFiles) {
  Start();
  Use("sum");
  ASSERT_EQ(Client("admin drain cpu").exit.code, 0);
  ASSERT_EQ(Client("run --check-only --detach").exit.code, 0);
  const fs::path first = fs::read_symlink(data() / "scratch");
  Kill();
  Start();
  EXPECT_FALSE(fs::exists(first));
  const fs::path second = fs::read_symlink(data() / "scratch");
  EXPECT_TRUE(Terminate().ok());
  EXPECT_FALSE(fs::exists(second));
  Start();
  ASSERT_EQ(Client("admin resume cpu").exit.code, 0);
  EXPECT_EQ(Results("watch 1").results_size(), 3);
}

TEST_F(Upkeep, ABackupAloneRestoresRunsSourcesPinsAndTokens) {
  Start();
  Use("sum");
  ASSERT_EQ(Client("run --check-only").exit.code, 0);
  ASSERT_EQ(Client("baseline set release").exit.code, 0);
  ASSERT_EQ(Client("admin backup ../copy.db").exit.code, 0);
  EXPECT_EQ(fs::status(folder() / "copy.db").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(Client("admin backup ../data/gpubench.db").err, HasSubstr("in use"));
  Kill();
  fs::remove_all(data());
  fs::create_directory(data());
  fs::rename(folder() / "copy.db", data() / "gpubench.db");
  Start();
  Edit("sum.cc", "= 100", "= 200");
  EXPECT_EQ(Named(Diff("run --check-only --against release").cases(0).metrics(), "cost").baseline(),
            100);
}

TEST_F(Upkeep, PruningSparesPinnedRunsAndTheBaselinesOfKeptOnes) {
  Configure("retention.runs = '30d'");
  Start();
  Post("--date 2020-01-01");
  Post("--date 2020-01-02 --against 1");
  Post("--date 2020-01-03");
  Post("--date 2020-01-04");
  Post("--against 2");
  ASSERT_EQ(Client("baseline set release 4").exit.code, 0);
  ASSERT_EQ(Client("baseline set release 3").exit.code, 0);
  EXPECT_THAT(Client("admin prune --dry-run").out, HasSubstr("would delete 2 runs"));
  EXPECT_EQ(Ids().size(), 5);
  EXPECT_THAT(Client("admin prune").out, HasSubstr("Spared as baselines: 2 old runs"));
  EXPECT_THAT(Ids(), ElementsAre(2, 3, 5));
  EXPECT_THAT(Verdicts(Diff("show 5")), ElementsAre("parse unchanged"));
  // It must not pass a gate as if it had never had one.
  const Captured orphan = Client("show 2");
  EXPECT_EQ(orphan.exit.code, 2);
  EXPECT_THAT(orphan.err, HasSubstr("has been pruned"));
}

TEST_F(Upkeep, PruningDropsOnlyTheSourcesAndBuildsThatNothingNeeds) {
  Start();
  Use("sum");
  ASSERT_EQ(Client("run --check-only").exit.code, 0);
  ASSERT_EQ(Client("baseline set release").exit.code, 0);
  Edit("sum.cc", "= 100", "= 200");
  ASSERT_EQ(Client("run --check-only").exit.code, 0);
  // This uploads, as a run does just before it is submitted.
  Edit("sum.cc", "= 200", "= 300");
  ASSERT_EQ(Client("run --dry-run").exit.code, 0);
  EXPECT_EQ(Client("admin prune").out, "Deleted 0 runs, 0 source files and 0 builds.\n");
  // The daemon's clock counts whole seconds.
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  EXPECT_THAT(Client("admin prune --runs 1s --builds 1s").out,
              HasSubstr("Deleted 1 run, 2 source files and 2 builds."));
  EXPECT_EQ(Named(Diff("run --check-only --against release").cases(0).metrics(), "cost").baseline(),
            100);
  EXPECT_EQ(Client("run copy -s builtin --variant naive --check-only").exit.code, 0);
}

TEST_F(Upkeep, BelowItsReserveOfDiskTheDaemonTakesNothingNewButStillAnswers) {
  Start();
  Post("");
  Terminate();
  Configure("limits.disk_reserve = '900000TiB'");
  Start();
  Use("sum");
  for (const char* line : {"post r.csv", "run", "run copy -s builtin"})
    EXPECT_THAT(Client(line).err, HasSubstr("The daemon's disk is full")) << line;
  EXPECT_THAT(Ids(), ElementsAre(1));
  EXPECT_EQ(Client("admin token revoke tester").exit.code, 0);
}

}  // namespace
}  // namespace gpubench::e2e
