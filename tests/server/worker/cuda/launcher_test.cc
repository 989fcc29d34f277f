#include <iterator>
#include <set>
#include <sstream>

#include "tests/server/worker/cuda/fake_gpu.h"

namespace gpubench::worker {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

class CudaLauncher : public testing::Test {
 protected:
  enum Entry : std::uint8_t {
    kGiven,
    kDefault,
    kBoth,
    kOwn,
    kWaits,
    kBlocking,
    kStrays,
    kShows,
    kLazy
  };

  void SetUp() override {
    gpu.Build(R"(kind: KIND_HOST source: "k.cc" link: "cuda"
                 entries: ["given", "legacy", "both", "own", "waits", "blocking", "strays",
                           "shows", "lazy"])",
              R"(
        #include <cuda.h>
        #include <cstdio>
        void given(float* y, CUstream stream) { cuMemsetD8Async((CUdeviceptr)y, 0, 4000, stream); }
        void legacy(float* y) { given(y, nullptr); }
        void both(float* y, CUstream stream) { given(y, stream); legacy(y); }
        void aside(float* y, unsigned flags, int times) {
          CUstream stream;
          cuStreamCreate(&stream, flags);
          while (times-- > 0) given(y, stream);
          cuStreamDestroy(stream);
        }
        void own(float* y, CUstream) { aside(y, CU_STREAM_NON_BLOCKING, 1); }
        void blocking(float* y) { aside(y, CU_STREAM_DEFAULT, 1); }
        void strays(float* y, CUstream stream) {
          given(y, stream);
          aside(y, CU_STREAM_NON_BLOCKING, 10000);
        }
        void lazy(float* x, float* y, CUstream stream) {
          float first;
          cuMemcpyDtoH(&first, (CUdeviceptr)y, sizeof(first));
          if (first != first) cuMemcpyDtoDAsync((CUdeviceptr)y, (CUdeviceptr)x, 4000, stream);
        }
        void shows(CUstream stream) { std::printf("%p\n", stream); }
        void waits(float* y, CUstream stream) { given(y, stream); cuStreamSynchronize(stream); })");
    gpu.Load({"calls " + CallOf(kGiven, "given", kY + kStream),
              "calls " + CallOf(kDefault, "legacy", kY),
              "calls " + CallOf(kBoth, "both", kY + kStream),
              "calls " + CallOf(kOwn, "own", kY + kStream),
              "calls " + CallOf(kWaits, "waits", kY + kStream),
              "timer: TIMER_WALL calls " + CallOf(kWaits, "waits", kY + kStream)});
  }

  // Replaces the programs.
  void LoadOnly(Entry entry, const std::string& arguments, const std::string& rest = "") {
    gpu.Load({rest + "calls " + CallOf(entry, "launcher", arguments)});
  }

  double Time(v1::Mode mode, int program, int launches = 1) {
    return gpu.Sample(mode, program, 1, launches).sample().turns().at(0).seconds().at(0);
  }

  FakeGpu gpu;
};

TEST_F(CudaLauncher, ColdSamplesCoverTheDefaultStream) {
  EXPECT_THAT(Time(v1::MODE_COLD, kGiven), DoubleNear(2e-6, 40e-9));
  EXPECT_THAT(Time(v1::MODE_COLD, kDefault), DoubleNear(2e-6, 40e-9));
  EXPECT_THAT(Time(v1::MODE_COLD, kBoth), DoubleNear(4e-6, 40e-9));
}

TEST_F(CudaLauncher, StreamsOfItsOwnGiveNeitherAWrongResultNorAShortTime) {
  const wire::Reduction y = gpu->Ask("check { program: 3 }").check().buffers().at(1).reduction();
  EXPECT_EQ(y.finite(), 1000) << "The poison must be written before the launcher is called.";

  LoadOnly(kBlocking, kY);
  EXPECT_THAT(Time(v1::MODE_COLD, 0), DoubleNear(2e-6, 40e-9));

  for (const v1::Mode mode : {v1::MODE_COLD, v1::MODE_WARM}) {
    LoadOnly(kStrays, kY + kStream);
    EXPECT_THAT(gpu.Sample(mode, 0, 1).failure(),
                FailsAs(wire::Failure::KIND_WRONG, "a stream of its own"));
  }
  LoadOnly(kStrays, kY + kStream, "timer: TIMER_WALL ");
  EXPECT_GE(Time(v1::MODE_COLD, 0), 20e-3);

  const std::string shows = "calls " + CallOf(kShows, "shows", kStream);
  gpu.Load({shows, shows});
  gpu->Ask("check { program: 0 }");
  gpu->Ask("check { program: 1 }");
  std::istringstream streams(gpu->Stderr());
  EXPECT_THAT(std::set(std::istream_iterator<std::string>(streams), {}), testing::SizeIs(2))
      << "Two launchers must not share a stream, and with it its attributes.";
}

TEST_F(CudaLauncher, ACheckOnOtherInputsStartsFromWhatTheLastOnesLeft) {
  const std::string lazy = "calls " + CallOf(kLazy, "lazy", kX + kY + kStream);
  gpu.Load({lazy, lazy});
  const auto wrong = [&](const std::string& check) {
    return gpu->Ask("check {" + check + "}").check().buffers().at(1).wrong().count();
  };
  wrong("program: 0 seed: 0");
  wrong("program: 1 seed: 1 keep: 1");
  EXPECT_EQ(wrong("program: 0 seed: 1 compare { buffer: 1 }"), 1000);
  EXPECT_EQ(wrong("program: 0 seed: 1 compare { buffer: 1 }"), 0) << "Poison hides the flaw.";
}

TEST_F(CudaLauncher, WarmModeRefusesByNameWhatItCannotCaptureWhole) {
  const auto refusal = [&](int program) {
    return gpu.Sample(v1::MODE_WARM, program, 1, 4).failure();
  };
  constexpr auto kUnsupported = wire::Failure::KIND_UNSUPPORTED;
  EXPECT_THAT(refusal(kDefault),
              FailsAs(kUnsupported, "legacy in a graph, because it is not passed"));
  EXPECT_THAT(refusal(kOwn), FailsAs(kUnsupported, "own in a graph: it queues nothing"));
  EXPECT_EQ(gpu.Violations(), "");
  EXPECT_THAT(refusal(kBoth), FailsAs(kUnsupported, "both in a graph: it uses the default stream"));
  EXPECT_THAT(gpu.Violations(), HasSubstr("cuMemsetD8Async: uses the default stream"));
  EXPECT_THAT(refusal(kWaits), FailsAs(kUnsupported, "waits in a graph"));
  EXPECT_THAT(gpu.Violations(), HasSubstr("cuStreamSynchronize: not allowed during a capture"));
  EXPECT_THAT(Time(v1::MODE_WARM, kGiven, 4), DoubleNear(2e-6, 40e-9));
}

TEST_F(CudaLauncher, OneThatSynchronisesIsToldOfTheWallTimer) {
  EXPECT_GT(Time(v1::MODE_COLD, kWaits + 1), 0);
  EXPECT_EQ(gpu.Violations(), "");
  EXPECT_THAT(gpu.Sample(v1::MODE_COLD, kWaits, 1).failure(),
              FailsAs(wire::Failure::KIND_BLOCKED, "timer = \"wall\""));
  EXPECT_EQ(gpu.Violations(), "cuStreamSynchronize: waits behind a stream blocker\n");
}

// The runtime does not start on the fake driver, which is one way for a launch to fail unseen.
TEST(CudaRuntimeLauncher, AFileWithAMainLoadsAfreshAndItsUncheckedErrorIsLogged) {
  FakeGpu gpu;
  gpu.Build(R"(kind: KIND_HOST arch: "sm_90a" entries: "launch<float>" options: "-O3"
               defines { name: "SHAPE" value: "1, 128" })",
            R"(
      #include <cstdio>
      template <typename T> __global__ void k(T*) { asm volatile("wgmma.fence.sync.aligned;"); }
      template <typename T> void launch(T* y) {
        static int calls = 0;
        std::printf("call %d\n", ++calls);
        k<<<SHAPE>>>(y);
      }
      void not_linked();
      int main() { not_linked(); })");
  for (int load = 0; load < 2; ++load) {
    EXPECT_EQ(gpu.Load({"calls " + CallOf(0, "launch", kY)}).programs(0).failure().message(), "");
    EXPECT_EQ(gpu->Ask("check {}").check().buffers().at(1).reduction().poisoned(), 1000);
  }
  EXPECT_THAT(gpu->Stderr(), HasSubstr("launch left an unchecked CUDA error"));
  EXPECT_THAT(gpu->Stderr(), HasSubstr("call 1"));
  EXPECT_THAT(gpu->Stderr(), testing::Not(HasSubstr("call 2")));
}

}  // namespace
}  // namespace gpubench::worker
