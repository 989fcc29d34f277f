#include "tests/server/worker/cuda/fake_gpu.h"

namespace gpubench::worker {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

wire::DescribeReply Describe(std::vector<std::string> environment) {
  return FakeGpu(std::move(environment))->Ask("describe {}").describe();
}

TEST(CudaDescribe, ListsEveryGpuWithoutOpeningOne) {
  FakeGpu gpu({"FAKE_CUDA_DEVICES=2"});
  const wire::DescribeReply reply = gpu->Ask("describe {}").describe();
  ASSERT_EQ(reply.devices_size(), 3);
  EXPECT_EQ(reply.devices(1).DebugString(),
            Parse<v1::Device>(R"(id: "cuda:1" model: "Fake GPU" arch: "sm_90" driver: "0.0-fake"
                                 uuid: "GPU-00000000-fa4e-0000-0000-000000000001" sms: 132
                                 memory_bytes: 2147483648 shared_bytes: 232448 l2_bytes: 4194304)")
                .DebugString());
  EXPECT_EQ(reply.devices(2).id(), "cpu");
  EXPECT_THAT(reply.notices(), ElementsAre());
  EXPECT_THAT(reply.toolchain(), HasSubstr("libnvrtc.so.1"));
  EXPECT_THAT(gpu.Trace(), ElementsAre());
}

TEST(CudaDescribe, ADriverThatDoesNotStartIsANoticeInWords) {
  for (const auto& [error, words] :
       {std::pair{"34", "stub"}, {"100", "there is no GPU"}, {"803", "different versions"}}) {
    const wire::DescribeReply reply = Describe({std::string("FAKE_CUDA_INIT_ERROR=") + error});
    EXPECT_EQ(reply.devices_size(), 1);
    EXPECT_THAT(reply.notices(), ElementsAre(HasSubstr(words)));
    EXPECT_EQ(reply.no_cuda_compiler(), "");
  }
}

TEST(CudaDescribe, AMissingToolkitLeavesTheGpuAndSaysWhatToInstall) {
  FakeGpu gpu({"CUDA_HOME=/no/toolkit"});
  const wire::DescribeReply reply = gpu->Ask("describe {}").describe();
  EXPECT_EQ(reply.devices_size(), 2);
  EXPECT_THAT(reply.no_cuda_compiler(),
              testing::AllOf(HasSubstr("/no/toolkit"), HasSubstr("pip install")));
  EXPECT_THAT(reply.notices(), ElementsAre(reply.no_cuda_compiler()));
  EXPECT_EQ(gpu->Build(Parse<wire::BuildSpec>(R"(arch: "sm_90" source: "k.cu")"), {{"k.cu", ""}})
                .outcome(),
            wire::BuildResult::OUTCOME_NO_COMPILER);
  EXPECT_TRUE(gpu->Ask(R"(probe { device: "cuda:0" })").has_probe());
}

TEST(CudaDescribe, ADriverOlderThan124IsRefusedByItsVersion) {
  EXPECT_THAT(Describe({"FAKE_CUDA_VERSION=12020"}).notices(),
              ElementsAre(HasSubstr("supports CUDA 12.2, and gpubench needs 12.4")));
}

TEST(CudaCensus, CountsALongListAndLeavesAWithheldOneUnknown) {
  const std::string census = R"(census { uuid: "GPU-00000000-fa4e-0000-0000-000000000000" })";
  EXPECT_EQ(FakeGpu({"FAKE_CUDA_PROCESSES=100"})->Ask(census).census().processes(), 100);
  EXPECT_FALSE(FakeGpu({"FAKE_CUDA_PROCESSES=-1"})->Ask(census).census().has_processes());
}

TEST(CudaOpen, TheWorkersOwnKernelsLoadOnEveryDriverAndGpu) {
  // A Tegra, a GPU that is too old or too new for a cubin, and one that shares its generation's.
  for (const auto& [arch, needs_ptx] :
       {std::pair{87, true}, {60, true}, {150, true}, {89, false}}) {
    FakeGpu gpu({fmt::format("FAKE_CUDA_ARCH={}", arch)});
    EXPECT_TRUE(gpu->Ask(R"(probe { device: "cuda:0" calibrate: true })").has_probe()) << arch;
    EXPECT_EQ(std::ranges::count(gpu.Trace(), "compile PTX"), needs_ptx ? 1 : 0) << arch;
  }
  EXPECT_TRUE(
      FakeGpu({"FAKE_CUDA_VERSION=12040"})->Ask(R"(probe { device: "cuda:0" })").has_probe());
}

TEST(CudaDescribe, NvmlIsOptional) {
  EXPECT_THAT(Describe({"FAKE_CUDA_NO_NVML=1"}).devices().at(0).driver(), StartsWith("CUDA 13."));
}

TEST(CudaOpen, TheLeasedGpuIsTheOnlyOneThatLaunchersSee) {
  FakeGpu gpu({"FAKE_CUDA_DEVICES=4", "CUDA_VISIBLE_DEVICES=3,2", "CUDA_LAUNCH_BLOCKING=1"});
  EXPECT_TRUE(gpu->Ask(R"(probe { device: "cuda:1" })").has_probe());
  EXPECT_THAT(gpu.Trace(), Contains("open GPU-00000000-fa4e-0000-0000-000000000002 as 0"));
}

TEST(CudaOpen, AGpuThatAnotherProcessHoldsIsRefusedInWords) {
  FakeGpu gpu({"FAKE_CUDA_EXCLUSIVE=1"});
  EXPECT_THAT(gpu->Ask(R"(probe { device: "cuda:0" })").failure(),
              FailsAs(wire::Failure::KIND_INTERNAL, "exclusive mode"));
}

TEST(CudaOpen, CalibrationFindsTheSimulatedTimerAndMemory) {
  FakeGpu gpu;
  const v1::Calibration found = gpu->Ask(R"(probe { device: "cuda:0" calibrate: true })").probe();
  EXPECT_NEAR(found.tick_seconds(), 32e-9, 1e-10);
  EXPECT_NEAR(found.empty_launch_seconds(), 2e-6, 32e-9);
  EXPECT_NEAR(found.copy_bytes_per_second(), 1e12, 0.02e12);
}

}  // namespace
}  // namespace gpubench::worker
