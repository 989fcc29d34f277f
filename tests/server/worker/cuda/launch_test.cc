#include "tests/server/worker/cuda/fake_gpu.h"

namespace gpubench::worker {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr auto kMismatch = wire::Failure::KIND_MISMATCH;
constexpr auto kUnlaunchable = wire::Failure::KIND_UNLAUNCHABLE;

wire::Failure Refusal(FakeGpu& gpu, int entry, const std::string& call) {
  return gpu.Load({"calls " + CallOf(entry, "k", call)}).programs(0).failure();
}

// The trace of a check.
std::vector<std::string> Launched(FakeGpu& gpu, const std::string& program) {
  gpu.Trace();
  EXPECT_EQ(gpu.Load({program}).programs(0).failure().message(), "");
  EXPECT_TRUE(gpu->Ask("check {}").has_check());
  return gpu.Trace();
}

TEST(CudaLaunch, ArgumentsMustFitTheKernel) {
  FakeGpu gpu;
  gpu.Build(R"(entries: ["plain", "typed<float>", "opaque<float>"])", R"(
      extern "C" __global__ void plain(float*, long, char) {}
      template <typename T> __global__ void typed(const T*, float4*, T) {}
      template <typename T> struct Traits { using Pointer = T*; };
      template <typename T> __global__ void opaque(typename Traits<T>::Pointer) {})");
  EXPECT_THAT(
      Refusal(gpu, 0, kY),
      FailsAs(kMismatch, "takes 3 parameters (a pointer to f32, i64, i8), but the suite passes 1"));
  EXPECT_THAT(
      Refusal(gpu, 0, kY + Scalar("I32", 7) + Scalar("I8", 1)),
      FailsAs(kMismatch, "Parameter 2 of k is i64, but the suite passes n, which is a scalar i32"));
  EXPECT_THAT(Refusal(gpu, 1, kX + kY + Scalar("I32", 7)), FailsAs(kMismatch, "as f32(...)"));
  EXPECT_THAT(Refusal(gpu, 1, Scalar("I64", 7) + kY + Scalar("F32", 7)),
              FailsAs(kMismatch, "Parameter 1 of k is float const*"));

  EXPECT_THAT(Launched(gpu, "calls " + CallOf(0, "k", kY + Scalar("I64", 1e12) + Scalar("I8", -1))),
              Contains(EndsWith(" 1000000000000 255")));
  EXPECT_THAT(Launched(gpu, "calls " + CallOf(1, "k", kX + kY + Scalar("F32", 1))),
              Contains(EndsWith(" 1065353216")));
  EXPECT_THAT(Launched(gpu, "calls " + CallOf(2, "k", kY)), Contains(HasSubstr("opaque")));
}

TEST(CudaLaunch, ALaunchBeyondTheGpuIsUnlaunchableAndOneAtItsLimitRuns) {
  FakeGpu gpu;
  gpu.Build(R"(entries: ["bounded", "fake_refused"])", R"(
      __global__ void __launch_bounds__(128) bounded(float* y) {
        __shared__ float tile[256];
        tile[threadIdx.x] = y[0];
        __syncthreads();
        y[1] = tile[7];
      }
      __global__ void fake_refused(float*) {})");
  EXPECT_THAT(Refusal(gpu, 0, kY + "block { x: 16 y: 9 }"),
              FailsAs(kUnlaunchable, "144 threads in a block, and on this GPU it can have 128"));
  EXPECT_THAT(Refusal(gpu, 0, kY + "block { x: 1 z: 65 }"), FailsAs(kUnlaunchable, "along z"));
  EXPECT_THAT(Refusal(gpu, 0, kY + "grid { y: 65536 }"), FailsAs(kUnlaunchable, "blocks along y"));
  EXPECT_THAT(Refusal(gpu, 0, kY + "shared_bytes: 231425"),
              FailsAs(kUnlaunchable, "232449 bytes of shared memory"));

  gpu.Load({"calls " + CallOf(1, "k", kY)});
  EXPECT_THAT(gpu->Ask("check {}").failure(), FailsAs(kUnlaunchable, "more registers"));
  EXPECT_THAT(Launched(gpu, "calls " + CallOf(0, "k", kY + "shared_bytes: 231424") + "calls " +
                                CallOf(0, "k", kY + "shared_bytes: 50000 block { x: 128 }")),
              Contains(HasSubstr("shared=231424")));
}

TEST(CudaLaunch, ClustersMustDivideTheGridAndFitTheGpu) {
  FakeGpu gpu;
  gpu.Build(R"(entries: ["loose", "pairs"])", R"(
      __global__ void loose() {}
      __global__ void __cluster_dims__(2, 1, 1) pairs() {})");
  const auto shape = [](int grid, int cluster) {
    return fmt::format("grid {{ x: {} }} cluster {{ x: {} y: 1 z: 1 }}", grid, cluster);
  };
  EXPECT_THAT(Refusal(gpu, 0, shape(6, 4)), FailsAs(kMismatch, "whole clusters of [4, 1, 1]"));
  EXPECT_THAT(Refusal(gpu, 0, shape(32, 32)), FailsAs(kUnlaunchable, "a cluster of 32 blocks"));
  EXPECT_THAT(Refusal(gpu, 1, shape(8, 4)), FailsAs(kMismatch, "declares clusters of [2, 1, 1]"));
  EXPECT_THAT(Refusal(gpu, 1, "grid { x: 3 }"), FailsAs(kMismatch, "whole clusters of [2, 1, 1]"));
  EXPECT_THAT(Launched(gpu, "calls " + CallOf(0, "k", shape(32, 16))),
              Contains(HasSubstr("grid=32,1,1 block=32,1,1 shared=0 cluster=16,1,1")));
}

TEST(CudaLaunch, AnOlderGpuSkipsClustersAndBuildsForOthers) {
  FakeGpu gpu({"FAKE_CUDA_ARCH=75"});
  gpu.Build(R"(entries: "k")", "__global__ void k() {}");
  EXPECT_THAT(Refusal(gpu, 0, ""),
              FailsAs(wire::Failure::KIND_UNSUPPORTED, "another architecture"));
  gpu.Build(R"(entries: "k" arch: "sm_75")", "__global__ void k() {}");
  EXPECT_THAT(Refusal(gpu, 0, "cluster { x: 1 y: 1 z: 1 }"),
              FailsAs(wire::Failure::KIND_UNSUPPORTED, "sm_75"));
  gpu.Load({"calls " + CallOf(0, "k", "")});
  EXPECT_TRUE(gpu.Sample(v1::MODE_COLD, 0, 1).has_sample());
}

TEST(CudaLaunch, ALaunchOverlapsOnlyIfAskedAndWhereTheGpuCan) {
  for (const std::string arch : {"80", "90"}) {
    FakeGpu gpu({"FAKE_CUDA_ARCH=" + arch});
    gpu.Build(fmt::format(R"(arch: "sm_{}" entries: "k")", arch), "__global__ void k() {}");
    EXPECT_THAT(
        Launched(gpu, "calls " + CallOf(0, "k", "") + "calls " + CallOf(0, "k", "overlap: true")),
        Contains(HasSubstr("overlap=1")).Times(arch == "90" ? 1 : 0));
  }
}

TEST(CudaLaunch, SymbolsAreFilledAndTheSetupRunsOnce) {
  FakeGpu gpu;
  gpu.Build(R"(entries: ["k", "prepare"] symbols: "ns::table")", R"(
      namespace ns { __constant__ float table[1000]; }
      __global__ void k(float* y) { *y = ns::table[threadIdx.x]; }
      extern "C" __global__ void prepare() {})");
  const std::string calls = "calls " + CallOf(0, "k", kY);
  EXPECT_THAT(Launched(gpu, calls + "symbols { buffer: 0 } setup " + CallOf(1, "prepare", kY)),
              Contains(StartsWith("prepare ")).Times(1));

  gpu.Build(R"(entries: "k" symbols: "scale")",
            "__device__ float scale; __global__ void k(float*) {}");
  EXPECT_THAT(gpu.Load({calls + "symbols { buffer: 0 }"}).programs(0).failure(),
              FailsAs(kMismatch, "scale has 4 bytes, but the suite fills it with 4000"));
}

TEST(CudaLaunch, ChecksFindWrongAndUnwrittenOutputs) {
  FakeGpu gpu;
  gpu.Build(R"(entries: ["right", "fake_wrong", "fake_idle"])", R"(
      __global__ void right(float*) {}
      __global__ void fake_wrong(float*) {}
      __global__ void fake_idle(float*) {})");
  gpu.Load({"calls " + CallOf(0, "k", kY), "calls " + CallOf(1, "k", kY),
            "calls " + CallOf(2, "k", kY)});
  const auto output = [&](int program, const std::string& rest) {
    return gpu->Ask(fmt::format("check {{ program: {} {} }}", program, rest))
        .check()
        .buffers()
        .at(1);
  };
  EXPECT_EQ(output(0, "keep: 1").reduction().finite(), 1000);
  EXPECT_FALSE(output(0, "compare { buffer: 1 }").has_wrong());
  const wire::Mismatch wrong = output(1, "compare { buffer: 1 }").wrong();
  EXPECT_EQ(wrong.count(), 1000);
  EXPECT_EQ(wrong.index(), 0);
  EXPECT_EQ(output(2, "").reduction().poisoned(), 1000);
}

TEST(CudaLaunch, BuffersBeyondTheMemoryAreUnlaunchableAndEmptyOnesAreFine) {
  FakeGpu gpu;
  const auto load = [&](const char* count) {
    return gpu->Ask(fmt::format(
        R"(load {{ device: "cuda:0" buffers {{ role: ROLE_OUT count: {} }} }})", count));
  };
  EXPECT_THAT(load("1000000000").failure(), FailsAs(kUnlaunchable, "4000000000 bytes"));
  EXPECT_TRUE(load("0").has_load());
}

}  // namespace
}  // namespace gpubench::worker
