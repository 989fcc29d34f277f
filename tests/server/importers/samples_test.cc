// Real files of other projects, which are no part of this one. GPUBENCH_SAMPLES names their folder.
#include <cstdlib>

#include "tests/server/importers/imported.h"

namespace gpubench::importers {
namespace {

using testing::Contains;
using testing::HasSubstr;

struct Expected {
  // 0 for a file that is refused.
  std::size_t cases;
  // Of one of them, or of the refusal.
  std::string words;
};

const std::map<std::string, Expected> kSamples = {
    {"google-benchmark/ecs_entityx.json", {39, "BM_SystemsUpdate/8: time 9.52156e-07 s"}},
    {"google-benchmark/gbench_test1_run1.json", {14, "BM_2xFaster: time 5e-08 s"}},
    {"google-benchmark/gbench_test1_run2.json", {14, "BM_2xFaster: time 2.5e-08 s"}},
    {"google-benchmark/gbench_test3_run0.json", {4, "BM_Two: time 8.48528e-09 s"}},
    {"google-benchmark/gbench_test3_run1.json", {4, "BM_Two: time 8.3666e-09 s"}},
    {"google-benchmark/gbench_test4_run.json", {0, "line 4, column 8: real_time is missing"}},
    {"google-benchmark/intsort_stdsort.csv", {2, "SortingBmk/StdSort/10000: time 0.000407461 s"}},
    {"google-benchmark/mldsa_aggregates_new.json", {9, "ml_dsa_44_sign/32: time 0.000153576 s"}},
    {"google-benchmark/mldsa_aggregates_old.json", {9, "ml_dsa_44_verify/32: time 5.86279e-05 s"}},
    {"google-benchmark/nan_error_bigo.csv", {4, "Sum/4096: time 1.99969e-06 s"}},
    {"google-benchmark/nan_error_bigo.json", {4, "Sum/4096: time 2.04094e-06 s"}},
    {"google-benchmark/scope_cuda_um_coherence_0-1.json",
     {26, "UM_Coherence_GPUToGPU/9/0/1/min_time:0.100/manual_time: time 0.000107694 s"}},
    {"nvbench/test_cmp.json",
     {126, "copy_sweep_grid_shape/Device=1 BlockSize=2^10 NumBlocks=2^10: time 0.0010552 s"}},
    {"nvbench/test_ref.json",
     {126, "copy_sweep_grid_shape/Device=1 BlockSize=2^10 NumBlocks=2^10: time 0.00105531 s"}},
    {"nvbench/2021-12_exec_tag_sync.json", {0, "before version 1.0"}},
    {"folly/dcperf_lifo_sem_bench.json", {19, "lifo_sem_oneway: time 1.61454e-07 s"}},
    {"pytest-benchmark/gab_pytest_output.json", {2, "bench.py::test_fib_20: time 0.00298503 s"}},
    {"pytest-benchmark/storage_0001.json", {1, "[0]: time 2.62241e-07 s"}},
    {"pytorch/add_loop_eager.json", {1, "instruction_count 3.08636e+09"}},
    {"pytorch/json-each-row.json", {3, "gpu: compile_time_instruction_count 4.08598e+10"}},
    {"pytorch/mock.json", {0, "no results in a known format"}},
    {"table/cs336_layer-norm-backward.csv", {60, "Torch/N=1536: bandwidth 2.42526e+11 B/s higher"}},
};

TEST(PublicSamples, GiveTheRightValuesOrNameTheCause) {
  const char* folder = std::getenv("GPUBENCH_SAMPLES");
  if (folder == nullptr) GTEST_SKIP() << "GPUBENCH_SAMPLES names no folder of sample files.";
  for (const auto& [name, expected] : kSamples) {
    SCOPED_TRACE(name);
    const std::string content = ReadFile(std::filesystem::path(folder) / name);
    if (expected.cases == 0) {
      EXPECT_THAT(Refusal(content), HasSubstr(expected.words));
      continue;
    }
    const Lines cases = Cases(content);
    EXPECT_EQ(cases.size(), expected.cases);
    EXPECT_THAT(cases, Contains(HasSubstr(expected.words)));
  }
}

}  // namespace
}  // namespace gpubench::importers
