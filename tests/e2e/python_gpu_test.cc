// The `python` kind on the fake driver, whose clock is simulated, with a stand-in for PyTorch.
#include "tests/e2e/python.h"
#include "tests/e2e/stand_in_tools.h"

namespace gpubench::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kTorch = "copy/torch/n=250000";

constexpr const char* kStandInTorch = GPUBENCH_SOURCE_DIR "/tests/e2e/stand_ins/torch";

class PythonGpu : public Python {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kFakeDriver)) GTEST_SKIP() << "No CUDA Toolkit.";
    NoSandbox();
    Use("python_gpu");
  }

  void TearDown() override { EXPECT_FALSE(exists(violations_)) << ReadFile(violations_); }

  void StartWith(Words settings = {}, const std::string& torch_folder = kStandInTorch) {
    settings.insert(settings.end(), {fmt::format("LD_LIBRARY_PATH={0}:{0}/cupti", kFakeDriver),
                                     "CUDA_VISIBLE_DEVICES=0,1", "FAKE_CUDA_DEVICES=2",
                                     "FAKE_CUDA_STATE=" + shown().string(),
                                     "FAKE_CUDA_VIOLATIONS=" + violations_.string(),
                                     "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH=" + torch_folder});
    Start(settings);
  }

  v1::MetricDiff TimeAgainstHead() {
    const auto diff = Diff(std::string("run --variant torch --against git:HEAD") + kQuickly);
    return Named(Named(diff.cases(), kTorch).metrics(), "time");
  }

  const std::filesystem::path violations_ = folder() / "violations";
};

TEST_F(PythonGpu, PyTorchIsTimedOnTheWorkersStreamAndNumPyByTheWall) {
  StartWith();
  for (const std::string mode : {"cold", "warm"}) {
    const v1::GetRunResponse run = Results("run --device cuda:1 --mode " + mode + kQuickly);
    ASSERT_THAT(Statuses(run), ElementsAre("copy/numpy/n=250000 ok", "copy/torch/n=250000 ok"));
    EXPECT_EQ(run.results(0).timer(), v1::TIMER_WALL);
    const v1::CaseResult& torch = run.results(1);
    EXPECT_EQ(torch.timer(), v1::TIMER_DEVICE);
    EXPECT_NEAR(Named(torch.metrics(), "time").value(), 4e-6, 1e-7);
    EXPECT_EQ(Named(torch.metrics(), "memory").value(), 1e6);
    EXPECT_EQ(std::ranges::count(torch.metrics(), "speedup", &v1::Metric::name), 0);
    EXPECT_EQ(torch.warnings_size(), 0);
  }
}

TEST_F(PythonGpu, ACallThatWaitsOnlyOnNewValuesPassesWithAWeakerCheck) {
  StartWith();
  Edit("gpubench.toml", R"("ops:copy")", R"("ops:plans_anew", setup = "ops:forget_plan")");
  const v1::GetRunResponse run = Results(std::string("run --variant torch") + kQuickly);
  ASSERT_THAT(Statuses(run), ElementsAre("copy/torch/n=250000 ok"));
  EXPECT_THAT(Warnings(run.results(0), v1::Warning::KIND_WEAK_CHECK),
              HasSubstr("waits for the GPU"));
  // The driver has seen the wait, too.
  EXPECT_TRUE(std::filesystem::remove(violations_));
}

TEST_F(PythonGpu, AGraphThatLeavesTheWorkOutIsWrong) {
  StartWith();
  Edit("gpubench.toml", "ops:copy", "ops:cheats_in_a_graph");
  const v1::GetRunResponse run = Results(std::string("run --variant torch --mode warm") + kQuickly);
  ASSERT_THAT(Statuses(run), ElementsAre("copy/torch/n=250000 wrong_result"));
  EXPECT_THAT(run.results(0).message(), HasSubstr("wrong in a timed call"));
}

TEST_F(PythonGpu, TheKernelTimerNamesWhatACallRunsAndLeavesNumPyToTheWall) {
  if (!HasFakeCupti()) GTEST_SKIP() << "The CUDA Toolkit has no headers of CUPTI.";
  StartWith();
  for (const std::string mode : {"cold", "warm"}) {
    const v1::GetRunResponse run = Results("run --timer kernel --mode " + mode + kQuickly);
    ASSERT_THAT(Statuses(run), ElementsAre("copy/numpy/n=250000 ok", "copy/torch/n=250000 ok"));
    EXPECT_EQ(run.results(0).timer(), v1::TIMER_WALL);
    EXPECT_NEAR(Named(run.results(1).metrics(), "time").value(), 2e-6, 2e-9);
    EXPECT_NEAR(Named(run.results(1).metrics(), "kernel:(copy)").value(), 2e-6, 2e-9);
  }
}

TEST_F(PythonGpu, WithNoToolkitPythonRunsAndCompiledCasesSayWhatToInstallAndFailTheGate) {
  WriteFile(work() / "k.cu", "__global__ void k(const float*, float*) {}");
  Edit("gpubench.toml", "[kernel.copy]", R"([kernel.compiled]
      source = "k.cu"
      entry = "k"
      grid = [1]
      block = [1]
      args = [{ name = "x", type = "f32", shape = [1] }, { name = "y", type = "f32", shape = [1], role = "out" }]
      [kernel.copy])");
  Commit();
  StartWith({"CUDA_HOME=/no/toolkit", "FAKE_CUDA_VERSION=12040"});
  const v1::GetRunResponse run = Results(std::string("run") + kQuickly);
  ASSERT_THAT(Statuses(run),
              testing::UnorderedElementsAre("compiled/default skipped", "copy/numpy/n=250000 ok",
                                            "copy/torch/n=250000 ok"));
  EXPECT_EQ(Named(run.results(), kTorch).conditions().device().model(), "Fake GPU");
  EXPECT_THAT(Named(run.results(), "compiled/default").message(),
              HasSubstr("nvidia-cuda-nvrtc-cu12"));
  const std::string gated = std::string(" --against git:HEAD --gate --threshold 9000%") + kQuickly;
  EXPECT_THAT(Diff("run" + gated).summary().gate().reasons(),
              ElementsAre(HasSubstr("lacks a compiler")));
  EXPECT_EQ(Client("run copy" + gated).exit.code, 0);
  const Captured refused = Client("run compiled");
  EXPECT_EQ(refused.exit.code, 2);
  EXPECT_THAT(refused.err, HasSubstr("Nothing can be built for Fake GPU"));
}

TEST_F(PythonGpu, AFunctionThatWaitsForTheGpuIsToldWhatToSet) {
  Edit("ops.py", "    return y", "    __import__('torch').synchronize()\n    return y");
  StartWith();
  EXPECT_THAT(Outcomes(kQuickly)["torch"], HasSubstr(R"(timer = "wall")"));
  EXPECT_TRUE(std::filesystem::remove(violations_));
}

TEST_F(PythonGpu, AChangeCountsOnlyIfNewProcessesShowItToo) {
  Commit();
  StartWith();
  Edit("ops.py", "COPIES = 1", "COPIES = 2");
  const v1::MetricDiff lasting = TimeAgainstHead();
  EXPECT_EQ(lasting.verdict(), v1::VERDICT_REGRESSED);
  EXPECT_NEAR(lasting.change(), 1, 0.02);

  const std::string seen = folder() / "seen";
  Edit(
      "ops.py", "COPIES = 2",
      fmt::format("import os\nCOPIES = 1 if os.path.exists({0:?}) else 2\nopen({0:?}, 'w')", seen));
  EXPECT_EQ(TimeAgainstHead().verdict(), v1::VERDICT_UNCHANGED);
  EXPECT_TRUE(std::filesystem::exists(seen));
}

TEST_F(PythonGpu, OneLuckyForkDoesNotMakeAChangeUnchanged) {
  Commit();
  StartWith();
  Edit("ops.py", "COPIES = 1",
       fmt::format("import os\nCOPIES = 2 if os.path.exists({0:?}) else 1\nopen({0:?}, 'w')",
                   (folder() / "seen").string()));
  EXPECT_EQ(TimeAgainstHead().verdict(), v1::VERDICT_REGRESSED);
}

TEST_F(PythonGpu, OnlyALargeChangeIsBelievedOfForks) {
  const std::filesystem::path log = folder() / "processes";
  Edit("ops.py", "COPIES = 1",
       fmt::format(R"(import os, torch
with open({:?}, "a") as log: log.write("started " if torch.importer == os.getpid() else "forked ")
COPIES = 10)",
                   log.string()));
  Commit();
  StartWith();
  Edit("ops.py", "COPIES = 10", "COPIES = 13");
  EXPECT_EQ(TimeAgainstHead().verdict(), v1::VERDICT_REGRESSED);
  EXPECT_THAT(ReadFile(log), testing::MatchesRegex("(forked ){8,}"));
  std::filesystem::remove(log);
  Edit("ops.py", "COPIES = 13", "COPIES = 12");
  EXPECT_EQ(TimeAgainstHead().verdict(), v1::VERDICT_REGRESSED);
  EXPECT_THAT(ReadFile(log), testing::MatchesRegex("(forked ){8,}(started ){6,}"));

  // Such a variable may bear on the import.
  std::filesystem::remove(log);
  Edit("gpubench.toml", R"(entry = "ops:copy")", R"(entry = "ops:copy", env.A = "1")");
  Outcomes();
  EXPECT_EQ(ReadFile(log), "started ");
}

TEST_F(PythonGpu, AForkHasThePackagesAsTheyAreNow) {
  const std::filesystem::path torch = shown() / "torch.py";
  const std::string source = ReadFile(std::string(kStandInTorch) + "/torch.py");
  WriteFile(torch, source);
  StartWith({}, shown());
  const auto version = [&] {
    return Results("run --check-only --variant torch").results(0).conditions().compiler();
  };
  EXPECT_THAT(version(), HasSubstr("0.stand-in"));
  WriteFile(torch, source + "__version__ = '1.upgraded'");
  EXPECT_THAT(version(), HasSubstr("1.upgraded"));
}

TEST_F(PythonGpu, NvidiasToolsRunAPythonCase) {
  StartWith(StandInTools(folder(), "FLAWED=nothing"));
  EXPECT_THAT(Statuses(Results("run --sanitize --variant torch")),
              testing::ElementsAre(std::string(kTorch) + " ok"));
  EXPECT_THAT(ReadFile(folder() / "tool.log"), HasSubstr("--target-processes=all"));
  Edit("ops.py", "COPIES = 1",
       "import os\nassert 'PYTORCH_NO_CUDA_MEMORY_CACHING' not in os.environ\nCOPIES = 1");
  EXPECT_THAT(Outcomes("--sanitize --variant torch")["torch"],
              HasSubstr("wrong_result: It fails under memcheck"));
  const Captured profile = Client("profile copy/torch");
  EXPECT_EQ(profile.exit.code, 0) << profile.err;
  EXPECT_TRUE(exists(work() / "profile.ncu-rep"));
}

TEST_F(PythonGpu, AnExclusiveGpuHasOneProcessAtATime) {
  for (const char* file : {"sole-0", "sole-1"}) WriteFile(shown() / file, "");
  Edit(
      "ops.py", "COPIES = 1",
      "assert __import__('os').environ['HELION_AUTOTUNE_BENCHMARK_SUBPROCESS'] == '0'\nCOPIES = 1");
  Commit();
  StartWith({"FAKE_CUDA_COMPUTE_MODE=3"});
  Edit("ops.py", "COPIES = 1", "COPIES = 2");
  EXPECT_EQ(TimeAgainstHead().verdict(), v1::VERDICT_REGRESSED);
  Edit("gpubench.toml", "numpy:copy", "numpy:negative");
  EXPECT_THAT(Outcomes()["torch"], HasSubstr("wrong_result: y[0] is"));
}

}  // namespace
}  // namespace gpubench::e2e
