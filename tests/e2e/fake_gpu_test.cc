// The whole daemon on the fake driver, whose clock is simulated. This proves nothing about a GPU.
#include "tests/e2e/fake_gpu.h"

#include <set>

namespace gpubench::e2e {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

TEST_F(FakeGpu, TheCaseAfterAFaultOrAHangIsMeasured) {
  StartWith({});
  const v1::GetRunResponse run = Results("run --axis n=64 --max-time 10ms");
  EXPECT_THAT(Statuses(run), ElementsAre("fill/plain/n=64 ok", "fill/faults/n=64 crashed",
                                         "fill/hangs/n=64 timed_out",
                                         "fill/wrong/n=64 wrong_result", "fill/tuned/n=64 ok"));
  const v1::CaseResult& tuned = run.results(4);
  EXPECT_TRUE(tuned.best());
  // The empty launch's 2 us are reported, and not subtracted.
  EXPECT_NEAR(Named(tuned.metrics(), "time").value(), 50e-6, 50e-9);
  EXPECT_NEAR(tuned.conditions().calibration().empty_launch_seconds(), 2e-6, 50e-9);
  EXPECT_NEAR(Named(tuned.metrics(), "speedup").value(), 2, 0.01);
  EXPECT_GT(Named(tuned.metrics(), "registers").value(), 0);
}

TEST_F(FakeGpu, APairedRunFindsTheSlowerVariantInBothModes) {
  StartWith({});
  Commit();
  Edit("gpubench.toml", "fill_48us", "fill_50us");
  for (const std::string mode : {"cold", "warm"}) {
    const v1::DiffRunsResponse diff = Diff(
        "run --against git:HEAD --variant plain,tuned --axis n=64 --max-time 10ms --mode " + mode);
    EXPECT_THAT(Verdicts(diff),
                ElementsAre("fill/tuned/n=64 regressed", "fill/plain/n=64 unchanged"));
    const v1::MetricDiff time = Named(diff.cases(0).metrics(), "time");
    EXPECT_EQ(time.evidence(), v1::EVIDENCE_PAIRED);
    EXPECT_NEAR(time.change(), 0.04, 0.003);
  }
  EXPECT_THAT(Client("diff 1 2").err, HasSubstr("measured cold"));
}

TEST_F(FakeGpu, OneRunUsesAllOfAHostsGpus) {
  StartWith({"FAKE_CUDA_DEVICES=2"});
  const v1::GetRunResponse run = Results("run --variant tuned --max-time 10ms");
  EXPECT_THAT(Statuses(run), Each(EndsWith(" ok")));
  std::set<std::string> used;
  for (const v1::CaseResult& result : run.results()) used.insert(result.conditions().device().id());
  EXPECT_THAT(used, ElementsAre("cuda:0", "cuda:1"));
}

TEST_F(FakeGpu, ThrottlingAndOtherProcessesReachTheCsv) {
  Configure("limits.foreign_wait = '1ms'");
  StartWith({"FAKE_CUDA_THROTTLE=4", "FAKE_CUDA_PROCESSES=1"});
  const std::string csv =
      Client("run --variant tuned --axis n=64 --max-time 10ms --format csv").out;
  EXPECT_THAT(csv, HasSubstr("held its clocks down (power_cap)"));
  EXPECT_THAT(csv, HasSubstr("Another process held this GPU"));
}

}  // namespace
}  // namespace gpubench::e2e
