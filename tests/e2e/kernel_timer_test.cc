// The kernel timer from flag to verdict, on the fake driver and the fake CUPTI.
#include <dlfcn.h>

#include "tests/e2e/fake_gpu.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class KernelTimer : public FakeGpu {
 protected:
  void SetUp() override {
    if (!HasFakeCupti()) GTEST_SKIP() << "The CUDA Toolkit has no headers of CUPTI.";
    FakeGpu::SetUp();
  }

  const std::string run_ = "run --variant tuned --axis n=64 --max-time 10ms";
};

TEST_F(KernelTimer, AChangeReadsAtItsFullSizeAndEachKernelExplainsIt) {
  StartWith({});
  Edit(
      "gpubench.toml", R"(tuned = { entry = "fill_48us" })",
      R"(tuned = { timer = "kernel", launches = [{ entry = "fill_98us" }, { entry = "fill_48us" }] })");
  Commit();
  EXPECT_THAT(Client(run_).out, AllOf(HasSubstr("kernel timer"), HasSubstr("kernel:fill_48us")));
  Edit("gpubench.toml", "fill_48us", "fill_50us");
  for (const std::string mode : {"cold", "warm"}) {
    const v1::DiffRunsResponse diff = Diff(run_ + " --against git:HEAD --mode " + mode);
    ASSERT_THAT(Verdicts(diff), ElementsAre("fill/tuned/n=64 regressed"));
    const auto& metrics = diff.cases(0).metrics();
    EXPECT_NEAR(Named(metrics, "time").baseline(), 148e-6, 2e-9);
    EXPECT_NEAR(Named(metrics, "time").current(), 150e-6, 2e-9);
    EXPECT_NEAR(Named(metrics, "kernel:fill_50us").current(), 50e-6, 2e-9);
    EXPECT_EQ(Named(metrics, "kernel:fill_98us").verdict(), v1::VERDICT_UNCHANGED);
    EXPECT_FALSE(Named(metrics, "kernel:fill_48us").gates());
  }
}

TEST_F(KernelTimer, TimesOfDifferentTimersAreNeverCompared) {
  StartWith({});
  EXPECT_NEAR(Named(Results(run_).results(0).metrics(), "time").value(), 50e-6, 50e-9);
  const v1::CaseResult traced = Results(run_ + " --timer kernel").results(0);
  EXPECT_EQ(traced.timer(), v1::TIMER_KERNEL);
  EXPECT_NEAR(Named(traced.metrics(), "time").value(), 48e-6, 2e-9);
  EXPECT_THAT(Client("diff 1 2").err, HasSubstr("cold by the kernel timer"));
  EXPECT_THAT(Verdicts(Diff("diff 1 2 --force")), ElementsAre("fill/tuned/n=64 inconclusive"));
  EXPECT_THAT(Verdicts(Diff("diff 1 2 --remeasure")), ElementsAre("fill/tuned/n=64 unchanged"));
  for (const auto& [flag, run] : std::map<std::string, int>{{"", 2}, {" --timer device", 1}}) {
    v1::GetHistoryResponse response;
    ReadJson("history fill/tuned" + flag, response);
    const auto& points = response.history().points();
    ASSERT_EQ(points.size(), 1);
    EXPECT_EQ(points[0].run_id(), run);
  }
  Results(run_);
  EXPECT_EQ(Diff("diff previous").summary().baseline().id(), 1);
  EXPECT_TRUE(Diff(run_ + " --timer kernel --against 1").summary().current().baseline().paired());
}

TEST_F(KernelTimer, RunsOfAnotherTimerAreNoJumpsThatExcuseASlowdown) {
  StartWith({});
  const std::string suite = ReadFile(work() / "gpubench.toml");
  for (int i = 0; i < 12; ++i) {
    WriteFile(work() / "gpubench.toml", suite + fmt::format("# {}", i));
    if (i % 4 == 1) Edit("gpubench.toml", "grid = [1]", "grid = [1]\ntimer = 'kernel'");
    Commit();
    Results(run_);
  }
  Edit("gpubench.toml", "fill_48us", "fill_50us");
  Results(run_);
  EXPECT_THAT(Verdicts(Diff("diff 12 13 --threshold 1%")),
              ElementsAre("fill/tuned/n=64 regressed"));
}

TEST_F(KernelTimer, WithoutCuptiTheRunFailsAndNothingIsTimedOtherwise) {
  StartWith({"FAKE_CUPTI_FAULT=1"});
  const auto failed = Client(run_ + " --timer kernel");
  EXPECT_EQ(failed.exit.code, 3);
  EXPECT_THAT(failed.out + failed.err, HasSubstr("CUPTI is in use"));
  EXPECT_EQ(Client(run_ + " --timer kernel --check-only").exit.code, 0);
}

TEST_F(KernelTimer, CuptiIsFoundInTheToolkitOrTheMessageSaysWhatToInstall) {
  if (!std::filesystem::exists(kCuda124)) GTEST_SKIP() << "No CUDA 12.4.";
  if (::dlopen("libcupti.so.12", RTLD_LAZY) != nullptr) GTEST_SKIP() << "The loader has a CUPTI.";
  const std::filesystem::path toolkit = folder() / "nvidia";
  create_directory(toolkit);
  for (const auto& package : std::filesystem::directory_iterator(kCuda124))
    create_symlink(package.path(), toolkit / package.path().filename());
  StartWith({"FAKE_CUDA_VERSION=12040", "CUDA_HOME=" + toolkit.string()});
  const auto failed = Client(run_ + " --timer kernel");
  EXPECT_THAT(failed.out + failed.err, HasSubstr("pip install nvidia-cuda-cupti-cu12"));
  create_directories(toolkit / "cuda_cupti/lib");
  create_symlink(std::filesystem::path(kFakeDriver) / "cupti/libcupti.so.13",
                 toolkit / "cuda_cupti/lib/libcupti.so.12");
  EXPECT_THAT(Statuses(Results(run_ + " --timer kernel")), ElementsAre("fill/tuned/n=64 ok"));
}

TEST_F(KernelTimer, TheCpuDeviceRefusesTheFlagAndSaysThatItIgnoresTheKey) {
  StartWith({});
  EXPECT_THAT(Client(run_ + " --device cpu --timer kernel").err,
              HasSubstr("The kernel timer needs a GPU"));
  Edit("gpubench.toml", R"(reference = "plain")", R"(timer = "kernel")");
  v1::PlanRunResponse plan;
  ReadJson(run_ + " --device cpu --dry-run", plan);
  EXPECT_THAT(plan.run().notices(), Contains(HasSubstr("this device's own timer is used")));
}

}  // namespace
}  // namespace gpubench::e2e
