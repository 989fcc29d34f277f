#include "tests/server/worker/rig.h"

namespace gpubench::worker {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(CpuKernels, ThreadsCooperateAsOnAGpu) {
  Rig rig;
  rig.Use("threads.cu", {"indices", "barriers", "outer::dynamic<int>", "outer::dynamic<double>",
                         "warps", "groups", "spins", "intrinsics"});
  ASSERT_EQ(rig.Count("indices", "grid {x: 2 y: 3 z: 2} block {x: 4 y: 2 z: 8}"),
            std::to_string(767 * 768 / 2));
  ASSERT_EQ(rig.Count("barriers", Launch(3, 1024)), "3000");
  ASSERT_EQ(rig.Count("outer::dynamic<int>", Launch(2, 64) + "shared_bytes: 512"), "128");
  ASSERT_EQ(rig.Count("outer::dynamic<double>", Launch(2, 64) + "shared_bytes: 232448"), "128");
  ASSERT_EQ(rig.Count("warps", Launch(2, 96)), "192") << rig.Stderr();
  ASSERT_EQ(rig.Count("groups", Launch(2, 64)), "128") << rig.Stderr();
  ASSERT_EQ(rig.Count("spins", Launch(2, 40)), "80");
  ASSERT_EQ(rig.Count("intrinsics", Launch(1, 1)), "1") << rig.Stderr();

  for (const std::string& launch :
       {Launch(1, 1025), Launch(1, 1) + "shared_bytes: 232449",
        std::string("grid {x: 1 y: 65536 z: 1} block {x: 1 y: 1 z: 1}")}) {
    EXPECT_THAT(rig.Count("indices", launch),
                StartsWith("unlaunchable: indices cannot be launched"));
  }
  EXPECT_THAT(rig.Count("indices", Launch(2, 1) + "cluster {x: 2 y: 1 z: 1}"),
              StartsWith("unsupported: indices cannot be launched"));
}

TEST(CpuKernels, AFaultSaysWhatHappenedAndEndsTheWorker) {
  const std::map<std::string, std::string> faults = {
      {"divergent", "barrier at faults.cu:7, and others at the one at faults.cu:6"},
      {"absent_lane", "can never proceed: lanes 0xfffffff7 of warp 0 wait in a shuffle"},
      {"outside_mask", "Thread (1, 0, 0) of block (0, 0, 0) of outside_mask is not in the mask"},
      {"waits_for_later_block", "can never proceed: it spins"},
      {"misaligned", "misaligned address at faults.cu:22"},
      {"wild", "Thread (5, 0, 0) of block (0, 0, 0) of wild made an illegal memory access"},
      {"deep", "overflowed its stack"},
      {"past_shared", "wrote past its 64 bytes of dynamic shared memory"},
      {"asserts", "failed an assertion"},
      {"traps", "called __trap() at faults.cu:43"}};
  std::vector<std::string> entries;
  entries.reserve(faults.size());
  for (const auto& fault : faults) entries.push_back(fault.first);
  Rig builder;
  builder.Use("faults.cu", entries);
  for (const auto& [entry, message] : faults) {
    Rig rig;
    rig.Use(builder);
    const std::string outcome = rig.Count(entry, Launch(2, 32) + "shared_bytes: 64");
    ASSERT_THAT(outcome, AllOf(StartsWith("fault: "), HasSubstr(message)));
    EXPECT_FALSE(rig.Wait().ok());
    if (entry != "asserts") continue;
    EXPECT_THAT(rig.Stderr(), testing::ContainsRegex(R"(last words.*\*count == 1)"));
  }
}

TEST(CpuKernels, AHostFunctionsLaunchesReallyRun) {
  Rig rig;
  rig.Use("application.cu", {"launches", "refused", "hides_a_fault"},
          "kind: KIND_HOST link: 'cudart'");
  EXPECT_EQ(rig.Count("launches"), std::to_string(6 + 400 + 5 + 1000));
  EXPECT_EQ(rig.Count("refused"), std::to_string(3 + 5));
  EXPECT_THAT(rig.Stderr(), HasSubstr("plain was not launched: its block is (2000, 1, 1)"));
  EXPECT_THAT(rig.Count("hides_a_fault"), StartsWith("fault: Thread (0, 0, 0)"));
}

}  // namespace
}  // namespace gpubench::worker
