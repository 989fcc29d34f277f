#include <set>

#include "tests/server/worker/cuda/fake_gpu.h"

namespace gpubench::worker {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::FloatEq;
using testing::Not;
using testing::SizeIs;

class CudaTiming : public testing::Test {
 protected:
  static void Prepare(FakeGpu& gpu) {
    gpu.Build(R"(entries: ["work_25us", "work_5us", "fake_fault", "fake_hang"])", R"(
        extern "C" __global__ void work_25us(float*) {}
        extern "C" __global__ void work_5us(float*) {}
        __global__ void fake_fault(float*) {}
        __global__ void fake_hang(float*) {})");
    gpu.Load(Programs());
  }

  static std::vector<std::string> Programs() {
    const std::string work = "calls " + CallOf(0, "work", kY);
    return {work, work + "calls " + CallOf(1, "more", kY), work + "timer: TIMER_WALL",
            "calls " + CallOf(2, "fault", kY), "calls " + CallOf(3, "hang", kY)};
  }

  static auto Reads(double seconds, int samples) {
    return AllOf(SizeIs(samples), Each(DoubleNear(seconds, 33e-9)));
  }

  static std::vector<std::string> Names(std::vector<std::string> trace) {
    for (std::string& line : trace) line = line.substr(0, line.find(" grid="));
    return trace;
  }
};

TEST_F(CudaTiming, AColdSampleHoldsTheLaunchesAndNothingElse) {
  FakeGpu gpu;
  Prepare(gpu);
  const auto turn = gpu.Sample(v1::MODE_COLD, 0, 40).sample().turns().at(0);
  EXPECT_THAT(turn.seconds(), Reads(27e-6, 40));
  EXPECT_THAT(turn.clock_hz(), AllOf(SizeIs(40), Each(FloatEq(1.5e9F))));
  std::set<std::string> blockers;
  for (const std::string& line : gpu.Trace()) {
    if (line.starts_with("gpubench_block_stream")) blockers.insert(line);
  }
  EXPECT_GT(blockers.size(), 20) << "The stream blocker's delay must vary.";

  gpu.Sample(v1::MODE_COLD, 0, 1);
  EXPECT_THAT(Names(gpu.Trace()), ElementsAre("reset L2", "gpubench_flush", "gpubench_block_stream",
                                              "event", "work_25us", "event", "gpubench_clock"));
  EXPECT_THAT(gpu.Sample(v1::MODE_COLD, 1, 2).sample().turns().at(0).seconds(), Reads(34e-6, 2));
}

// Every confirmed change and every crash costs a new worker.
TEST_F(CudaTiming, AWorkerOpensTheGpuWithoutCompilingAnything) {
  FakeGpu gpu({"CUDA_HOME=/absent"});
  EXPECT_GT(gpu->Ask(R"(probe { device: "cuda:0" calibrate: true })").probe().tick_seconds(), 0);
}

TEST_F(CudaTiming, WarmSamplesReplayOneGraphWithoutAFlush) {
  FakeGpu gpu;
  Prepare(gpu);
  gpu.Trace();
  EXPECT_THAT(gpu.Sample(v1::MODE_WARM, 0, 3, 10).sample().turns().at(0).seconds(),
              Reads(27e-6, 3));
  EXPECT_THAT(Names(gpu.Trace()),
              AllOf(Contains("upload graph").Times(1), Contains("work_25us").Times(1 + 3 * 10),
                    Not(Contains("gpubench_flush"))));
  EXPECT_THAT(gpu.Sample(v1::MODE_WARM, 0, 2, 7).sample().turns().at(0).seconds(), Reads(27e-6, 2));
}

TEST_F(CudaTiming, TheWallTimerUsesNeitherBlockerNorEvents) {
  FakeGpu gpu;
  Prepare(gpu);
  EXPECT_GT(gpu.Sample(v1::MODE_COLD, 2, 1).sample().turns().at(0).seconds().at(0), 0);
  gpu.Trace();
  gpu.Sample(v1::MODE_COLD, 2, 1);
  gpu.Sample(v1::MODE_WARM, 2, 1, 2);
  EXPECT_THAT(Names(gpu.Trace()),
              ElementsAre("reset L2", "gpubench_flush", "work_25us", "gpubench_clock", "work_25us",
                          "work_25us", "gpubench_clock"));
}

TEST_F(CudaTiming, AFaultIsBlamedOnItsProgramAndEndsTheWorker) {
  FakeGpu gpu;
  Prepare(gpu);
  const wire::Reply reply = gpu->Ask(R"(sample { turns { program: 0 samples: 1 launches: 1 }
                                                 turns { program: 3 samples: 1 launches: 1 }
                                                 turns { program: 1 samples: 1 launches: 1 } })");
  EXPECT_THAT(reply.failure(), FailsAs(wire::Failure::KIND_FAULT,
                                       "an illegal address (CUDA_ERROR_ILLEGAL_ADDRESS)"));
  EXPECT_THAT(gpu->running(), ElementsAre(0, 3));
  EXPECT_FALSE(gpu->Wait().ok());
}

TEST_F(CudaTiming, AWorkerThatWaitsForAHungKernelEndsWithItsDaemon) {
  FakeGpu gpu;
  Prepare(gpu);
  gpu->Send(Parse<wire::Request>("check { program: 4 }"));
  EXPECT_EQ(gpu->Receive().running(), 4);
  gpu->Finish();
  EXPECT_EQ(gpu->Receive().kind_case(), wire::Reply::KIND_NOT_SET);
}

TEST_F(CudaTiming, RoundsLeaveNothingBehind) {
  FakeGpu gpu;
  gpu->Ask(R"(probe { device: "cuda:0" })");
  gpu.Trace();
  Prepare(gpu);
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(gpu->Ask("check { program: 0 keep: 1 }").has_check());
    EXPECT_TRUE(gpu.Sample(v1::MODE_COLD, 0, 1).has_sample());
    EXPECT_TRUE(gpu.Sample(v1::MODE_WARM, 1, 1, 2).has_sample());
    EXPECT_TRUE(gpu.Sample(v1::MODE_WARM, 1, 1, 3).has_sample());
    gpu.Load(Programs());
  }
  gpu->Ask("load {}");
  std::map<std::string, int> live;
  for (const std::string& line : gpu.Trace()) {
    if (line[0] == '+' || line[0] == '-') live[line.substr(1)] += line[0] == '+' ? 1 : -1;
  }
  EXPECT_EQ(live, (std::map<std::string, int>{
                      {"executable graph", 0}, {"graph", 0}, {"memory", 0}, {"module", 0}}));
}

TEST_F(CudaTiming, SamplesCarryThrottling) {
  FakeGpu gpu({"FAKE_CUDA_THROTTLE=0x65"});
  Prepare(gpu);
  const wire::DeviceState state = gpu->Ask(R"(sample { turns { program: 0 samples: 1 }
                                                       turns { program: 1 samples: 1 } })")
                                      .sample()
                                      .state();
  EXPECT_THAT(state.throttle_reasons(), ElementsAre("power_cap", "thermal"));
}

}  // namespace
}  // namespace gpubench::worker
