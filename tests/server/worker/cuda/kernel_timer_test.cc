// On the fake driver, each launch adds 2 us before its own time, and a memset moves 1 byte a ps.
#include "tests/server/worker/cuda/fake_gpu.h"

namespace gpubench::worker {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::Not;
using testing::Pair;
using testing::SizeIs;

class CudaKernelTimer : public testing::Test {
 protected:
  void SetUp() override {
    if (!HasFakeCupti()) GTEST_SKIP() << "The CUDA Toolkit has no headers of CUPTI.";
  }

  // Program 0 is one kernel, 1 is two, and 2 is the first by events.
  static void LoadKernels(FakeGpu& gpu) {
    gpu.Build(R"(entries: ["work_25us", "ops::more_5us<int>"])", R"(
        extern "C" __global__ void work_25us(float*) {}
        namespace ops { template <typename T> __global__ void more_5us(float*) {} })");
    const std::string work = "calls " + CallOf(0, "work", kY);
    gpu.Load({"timer: TIMER_KERNEL " + work,
              "timer: TIMER_KERNEL " + work + "calls " + CallOf(1, "more", kY), work});
  }

  static void LoadLauncher(FakeGpu& gpu, const std::string& body) {
    gpu.Build(R"(kind: KIND_HOST source: "k.cc" link: "cuda" entries: "launch")", R"(
        #include <cuda.h>
        void set(CUdeviceptr y, CUstream stream) { cuMemsetD8Async(y, 0, 4000, stream); }
        void launch(float* input, float* output, CUstream stream) {
          const auto x = (CUdeviceptr)input, y = (CUdeviceptr)output;
          CUstream aside;
          cuStreamCreate(&aside, CU_STREAM_NON_BLOCKING);)" + body + "cuStreamDestroy(aside); }");
    gpu.Load({"timer: TIMER_KERNEL calls " + CallOf(0, "launch", kX + kY + kStream)});
  }

  static wire::SampleReply::Turn Take(FakeGpu& gpu, v1::Mode mode, int program, int samples) {
    const wire::Reply reply = gpu.Sample(mode, program, samples);
    if (!reply.has_sample()) throw std::runtime_error(reply.DebugString());
    return reply.sample().turns().at(0);
  }

  static auto Near(double seconds) { return DoubleNear(seconds, 1.5e-9); }
  static auto Reads(double seconds, int samples) {
    return AllOf(SizeIs(samples), Each(Near(seconds)));
  }

  static std::map<std::string, double> KernelsOf(const wire::SampleReply::Turn& turn) {
    return {turn.kernel_seconds().begin(), turn.kernel_seconds().end()};
  }

  static std::vector<std::string> Names(std::vector<std::string> trace) {
    for (std::string& line : trace) line = line.substr(0, line.find(" grid="));
    return trace;
  }
};

TEST_F(CudaKernelTimer, LeavesOutTheLaunchAndTheWorkersOwnKernels) {
  FakeGpu gpu;
  LoadKernels(gpu);
  for (const v1::Mode mode : {v1::MODE_COLD, v1::MODE_WARM})
    EXPECT_THAT(Take(gpu, mode, 0, 5).seconds(), Reads(25e-6, 5));
  gpu.Trace();
  Take(gpu, v1::MODE_COLD, 0, 1);
  EXPECT_THAT(Names(gpu.Trace()), ElementsAre("reset L2", "gpubench_flush", "gpubench_block_stream",
                                              "event", "work_25us", "event", "gpubench_clock"));
  Take(gpu, v1::MODE_WARM, 0, 1);
  EXPECT_THAT(Names(gpu.Trace()), ElementsAre("work_25us", "gpubench_block_stream", "event",
                                              "work_25us", "event", "gpubench_clock"));
}

TEST_F(CudaKernelTimer, SpansTheGapBetweenKernelsAndNamesEach) {
  FakeGpu gpu;
  LoadKernels(gpu);
  const auto turn = Take(gpu, v1::MODE_COLD, 1, 1);
  EXPECT_THAT(turn.seconds(), Reads(32e-6, 1));
  EXPECT_FALSE(turn.includes_host());
  EXPECT_THAT(KernelsOf(turn),
              ElementsAre(Pair("ops::more_5us<int>", Near(5e-6)), Pair("work_25us", Near(25e-6))));
}

TEST_F(CudaKernelTimer, IsPausedWhileAnotherTimerSamples) {
  FakeGpu gpu;
  LoadKernels(gpu);
  Take(gpu, v1::MODE_COLD, 2, 1);
  EXPECT_THAT(gpu.Trace(), Not(Contains("start tracing")));
  Take(gpu, v1::MODE_COLD, 0, 1);
  gpu.Trace();
  Take(gpu, v1::MODE_COLD, 2, 1);
  EXPECT_EQ(gpu.Trace().at(0), "stop tracing");
  EXPECT_THAT(Take(gpu, v1::MODE_COLD, 0, 1).seconds(), Reads(25e-6, 1));
}

TEST_F(CudaKernelTimer, CountsCopiesAndMemsetsOfALauncherThatWaits) {
  FakeGpu gpu;
  LoadLauncher(gpu, "set(y, stream); cuCtxSynchronize(); cuMemcpyDtoDAsync(y, x, 4000, nullptr);");
  for (const v1::Mode mode : {v1::MODE_COLD, v1::MODE_WARM}) {
    const auto turn = Take(gpu, mode, 0, 1);
    EXPECT_THAT(turn.seconds(), Reads(2012e-9, 1));
    EXPECT_TRUE(turn.includes_host());
    EXPECT_THAT(KernelsOf(turn),
                ElementsAre(Pair("(copy)", Near(8e-9)), Pair("(memset)", Near(4e-9))));
  }
}

// These fill several of CUPTI's buffers.
TEST_F(CudaKernelTimer, CountsAStreamOfTheLaunchersOwnWithNoBlockerBesideIt) {
  FakeGpu gpu;
  LoadLauncher(gpu, "for (int i = 0; i < 3000; ++i) set(y, aside);");
  EXPECT_THAT(Take(gpu, v1::MODE_COLD, 0, 3).seconds(), Reads(3000 * 2004e-9 - 2e-6, 3));
  gpu.Trace();
  Take(gpu, v1::MODE_COLD, 0, 1);
  EXPECT_THAT(Names(gpu.Trace()), Not(Contains("gpubench_block_stream")));
}

TEST_F(CudaKernelTimer, WorkThatLeavesTheGpuIdleGetsNoTime) {
  FakeGpu gpu;
  LoadLauncher(gpu, "");
  EXPECT_THAT(gpu.Sample(v1::MODE_COLD, 0, 1).failure(),
              FailsAs(wire::Failure::KIND_UNLAUNCHABLE, "runs nothing on the GPU"));
}

TEST_F(CudaKernelTimer, WorkThatCuptiSeesOnlyInPartGetsNoTime) {
  FakeGpu gpu({"FAKE_CUPTI_FAULT=6"});
  gpu.Build(R"(entries: ["head_5us", "tail_100us"])",
            "__global__ void head_5us(float*) {} __global__ void tail_100us(float*) {}");
  gpu.Load(
      {"timer: TIMER_KERNEL calls " + CallOf(0, "head", kY) + "calls " + CallOf(1, "tail", kY)});
  EXPECT_THAT(gpu.Sample(v1::MODE_COLD, 0, 1).failure(),
              FailsAs(wire::Failure::KIND_UNLAUNCHABLE, "cannot see"));
}

TEST_F(CudaKernelTimer, ASampleThatLacksATimestampIsTakenAgain) {
  FakeGpu gpu({"FAKE_CUPTI_FAULT=7"});
  LoadKernels(gpu);
  EXPECT_THAT(Take(gpu, v1::MODE_COLD, 0, 5).seconds(), Reads(25e-6, 5));
}

TEST_F(CudaKernelTimer, SaysWhyCuptiDoesNotServe) {
  for (const auto& [fault, words] : std::map<int, std::string>{{1, "in use by a profiler"},
                                                               {2, "CUPTI_ERROR_NOT_COMPATIBLE"},
                                                               {3, "keeps losing records"},
                                                               {4, "keeps losing records"},
                                                               {5, "do not reach gpubench"}}) {
    FakeGpu gpu({fmt::format("FAKE_CUPTI_FAULT={}", fault)});
    LoadKernels(gpu);
    EXPECT_THAT(gpu.Sample(v1::MODE_COLD, 0, 1).failure(),
                FailsAs(wire::Failure::KIND_NO_TIMER, words));
  }
}

}  // namespace
}  // namespace gpubench::worker
