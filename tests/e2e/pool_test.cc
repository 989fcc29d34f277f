// Sharing GPUs, on the fake driver and in the sandbox.
#include <set>

#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

constexpr const char* kRun = "run --variant tuned --max-time 10ms";

class Pool : public Lab {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kFakeDriver)) GTEST_SKIP() << "No CUDA Toolkit.";
    Use("gpu");
  }

  void StartWith(int gpus) {
    Start({fmt::format("LD_LIBRARY_PATH={}", kFakeDriver), "CUDA_VISIBLE_DEVICES=0,1",
           fmt::format("FAKE_CUDA_DEVICES={}", gpus), "FAKE_CUDA_STATE=" + shown().string()});
  }

  void Set(const std::string& state) { WriteFile(shown() / state, ""); }
  void Unset(const std::string& state) { std::filesystem::remove(shown() / state); }

  void AwaitActivity(const std::string& run, const std::string& words) {
    Await([&] {
      return Results("show " + run).run().progress().activity().find(words) != std::string::npos;
    });
  }

  static std::set<std::string> Used(const v1::GetRunResponse& run) {
    EXPECT_EQ(run.results_size(), 4);
    EXPECT_THAT(Statuses(run), Each(EndsWith(" ok")));
    std::set<std::string> used;
    for (const v1::CaseResult& result : run.results())
      used.insert(result.conditions().device().id());
    return used;
  }
};

TEST_F(Pool, AShortRunWaitsForOneGroupOfAUserWhoHasManySweeps) {
  StartWith(1);
  ASSERT_EQ(Client("admin drain cuda:0").exit.code, 0);
  const std::string ada = NewToken("ada", "--role run");
  for (const char* run : {"1", "2", "3"}) {
    ASSERT_EQ(As(ada, std::string(kRun) + " --detach").exit.code, 0);
    AwaitActivity(run, "is drained");
  }
  ASSERT_EQ(As(NewToken("bo", "--role run"), std::string(kRun) + " --axis n=64 --detach").exit.code,
            0);
  AwaitActivity("4", "is drained");
  EXPECT_THAT(Client("status").out,
              AllOf(ContainsRegex("4 .* bo .*place 2"), ContainsRegex("3 .* ada .*place 4")));
  ASSERT_EQ(Client("admin resume cuda:0").exit.code, 0);
  for (const char* run : {"1", "2", "3", "4"})
    ASSERT_EQ(Client(fmt::format("watch {}", run)).exit.code, 0);
  EXPECT_LT(DaemonLog().find(R"(run=4 user="bo" finished)"),
            DaemonLog().find(R"(user="ada" finished)"));
}

TEST_F(Pool, ARunWaitsForAForeignProcessAndSaysSo) {
  Configure("limits.foreign_wait = '1h'");
  Set("foreign-0");
  StartWith(1);
  ASSERT_EQ(Client(std::string(kRun) + " --detach").exit.code, 0);
  AwaitActivity("1", "waiting for cuda:0, which a foreign process holds (3600 s at most)");
  EXPECT_THAT(Client("status").out, ContainsRegex("cuda:0 .* occupied"));
  EXPECT_EQ(Results("show 1").results_size(), 0);
  Unset("foreign-0");
  const v1::GetRunResponse run = Results("watch 1");
  EXPECT_THAT(Used(run), ElementsAre("cuda:0"));
  EXPECT_EQ(run.results(0).conditions().other_processes(), 0);
}

TEST_F(Pool, AfterItsWaitItMeasuresBesideTheProcessOnlyIfNoOtherGpuIsClear) {
  Configure("limits.foreign_wait = '1ms'");
  Set("foreign-0");
  StartWith(2);
  EXPECT_THAT(Used(Results(kRun)), ElementsAre("cuda:1"));
  EXPECT_THAT(Client(std::string(kRun) + " --device cuda:0").out,
              HasSubstr("Another process held this GPU"));
}

TEST_F(Pool, ADesktopOrAnIdleProgramDelaysNothingButIsCounted) {
  Configure("limits.foreign_wait = '1h'");
  StartWith(1);
  int count = 0;
  for (const char* state : {"desktop-0", "idle-0"}) {
    Set(state);
    const v1::CaseResult result = Results(kRun).results().at(0);
    EXPECT_EQ(result.conditions().other_processes(), ++count);
    EXPECT_THAT(Warnings(result, v1::Warning::KIND_OTHER_PROCESS),
                HasSubstr("held this GPU during"));
  }
}

TEST_F(Pool, AProcessListThatIsWithheldIsUnknownAndNotZero) {
  Start({fmt::format("LD_LIBRARY_PATH={}", kFakeDriver), "CUDA_VISIBLE_DEVICES=0",
         "FAKE_CUDA_PROCESSES=-1"});
  EXPECT_FALSE(Results(kRun).results().at(0).conditions().has_other_processes());
}

TEST_F(Pool, ACommandThatRanBesideAForeignProcessSaysSo) {
  Configure("limits.foreign_wait = '1ms'");
  WriteFile(work() / "gpubench.toml",
            "[kernel.k]\nkind = 'command'\nrun = ['printf', 'name,value\\na,1']\nunit = 'ms'\n");
  StartWith(1);
  const auto warnings = [&] {
    const v1::GetRunResponse run = Results("run");
    EXPECT_THAT(Statuses(run), ElementsAre("k/default/a ok"));
    return Warnings(run.results().at(0), v1::Warning::KIND_OTHER_PROCESS);
  };
  EXPECT_EQ(warnings(), "");
  Set("foreign-0");
  EXPECT_THAT(warnings(), HasSubstr("Another process held this GPU"));
}

TEST_F(Pool, QueuedRunsOutliveAStartWithoutTheirGpus) {
  StartWith(1);
  ASSERT_EQ(Client("admin drain cuda:0").exit.code, 0);
  for (int i = 0; i < 2; ++i) ASSERT_EQ(Client(std::string(kRun) + " --detach").exit.code, 0);
  Kill();
  Start();
  AwaitActivity("1", "waiting for a restart");
  EXPECT_EQ(Client("cancel 2").exit.code, 0);
  EXPECT_TRUE(Terminate().ok());
  StartWith(1);
  ASSERT_EQ(Client("admin resume cuda:0").exit.code, 0);
  EXPECT_THAT(Used(Results("watch 1")), ElementsAre("cuda:0"));
  EXPECT_EQ(Results("show 2").run().state(), v1::RUN_STATE_CANCELLED);
}

TEST_F(Pool, AGpuThatFailsItsProbeIsTakenOutUntilItIsResumed) {
  Set("broken-0");
  StartWith(2);
  EXPECT_THAT(Used(Results(kRun)), ElementsAre("cuda:1"));
  EXPECT_THAT(Client("status").out,
              AllOf(ContainsRegex("cuda:0 .* failed"), HasSubstr("cuda:0: Cannot")));
  Unset("broken-0");
  EXPECT_THAT(Used(Results(kRun)), ElementsAre("cuda:1"));
  ASSERT_EQ(Client("admin resume cuda:0").exit.code, 0);
  EXPECT_TRUE(Used(Results(kRun)).contains("cuda:0"));
}

TEST_F(Pool, WithNoWorkingGpuARunFailsAndTheNextProbesAgain) {
  Set("broken-0");
  StartWith(1);
  EXPECT_THAT(Results(kRun).run().error(), HasSubstr("The device cuda:0 does not work"));
  Unset("broken-0");
  EXPECT_THAT(Used(Results(kRun)), ElementsAre("cuda:0"));
}

TEST_F(Pool, AGroupWhoseGpuBreaksGoesOnAnother) {
  Edit("gpubench.toml", R"(timeout = "1s")", R"(timeout = "3s")");
  StartWith(2);
  ASSERT_EQ(Client(std::string(kRun) + " --device cuda:0 --axis n=64").exit.code, 0);
  ASSERT_EQ(Client("run --variant hangs,tuned --axis n=64 --max-time 10ms --detach").exit.code, 0);
  AwaitActivity("2", "measuring");
  Set("broken-0");
  const v1::GetRunResponse run = Results("watch 2");
  EXPECT_THAT(Statuses(run), ElementsAre("fill/hangs/n=64 timed_out", "fill/tuned/n=64 ok"));
  EXPECT_EQ(run.results(1).conditions().device().id(), "cuda:1");
}

TEST_F(Pool, ADrainOutlastsARestart) {
  StartWith(2);
  EXPECT_THAT(Client("admin drain cuda:7").err, HasSubstr("cuda:0, cuda:1, cpu"));
  ASSERT_EQ(Client("admin drain cuda:0 --reason fan").exit.code, 0);
  Kill();
  StartWith(2);
  EXPECT_THAT(Client("status --format csv").out, ContainsRegex("cuda:0,.*,drained,fan"));
  EXPECT_THAT(Used(Results(kRun)), ElementsAre("cuda:1"));
}

TEST_F(Pool, AWorkerOpensTheGpuThatItHasLeased) {
  Set("broken-0");
  StartWith(2);
  EXPECT_THAT(Used(Results(std::string(kRun) + " --device cuda:1")), ElementsAre("cuda:1"));
  EXPECT_EQ(Results(std::string(kRun) + " --device cuda:0").run().state(), v1::RUN_STATE_FAILED);
}

}  // namespace
}  // namespace gpubench::e2e
