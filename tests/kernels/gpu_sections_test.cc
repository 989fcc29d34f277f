// The logic of the GPU tests' sections on the catalog, without a GPU.
#include "tests/kernels/private_client.h"
#include "tests/support.h"

namespace gpubench {
namespace {

using testing::HasSubstr;
using testing::Not;

// The fake driver gives each kernel the time and the fault that its name asks for, plus 2 us.
constexpr std::string_view kSource = R"(
template <int> __global__ void take_18us(float*) {}
__global__ void take_38us(float*) {}
__global__ void fake_wrong(float*) {}
)";

constexpr std::string_view kSuite = R"(
[kernel.k]
source = "k.cu"
axes = { m = [1], n = [2, 22] }
args = [{ name = "y", type = "f32", shape = ["n"], role = "out" }]
grid = [1]
block = [1]
reference = "peer"
variant.peer = { entry = "take_38us" }
variant.slow = { entry = "take_38us" }
variant.fast = { entry = "take_18us<{t}>", axes = { t = [1] }, where = "n == 22" }
variant.wrong = { entry = "fake_wrong" }
variant.off = { entry = "take_38us", disabled = "too slow, for now" }

[kernel.lone]
source = "k.cu"
entry = "take_38us"
args = [{ name = "y", type = "f32", shape = [1], role = "out" }]
grid = [1]
block = [1]
)";

std::string Section(const std::string& name) {
  return ReadFile(GPUBENCH_SOURCE_DIR "/tests/gpu/sections/" + name + ".sh");
}

class GpuSections : public testing::Test {
 protected:
  void SetUp() override {
#if !GPUBENCH_HAS_CUDA
    GTEST_SKIP() << "This build has no cuda device.";
#endif
  }

  // The rows that `script` adds to the table, on the fake driver.
  std::string Rows(const std::string& script, const std::string& memory) {
    WriteFile(client_.folder() / "suites/k/k.cu", kSource);
    WriteFile(client_.folder() / "suites/k/gpubench.toml", kSuite);
    const Captured shell = client_.Start(
        {fmt::format("LD_LIBRARY_PATH={}", kFakeDriver), "CUDA_VISIBLE_DEVICES=0",
         "FAKE_CUDA_MEMORY=" + memory, "GPUBENCH_LOCK_DIR=" + client_.folder().string(),
         "GPU_TEST_DIR=.", "GPU_TEST_SECTION=", "GPU_TEST_ROWS=rows", "GPU_TEST_DEVICE=cuda:0",
         "GPU_TEST_DEADLINE=9999999999", "bash", "-c",
         ReadFile(GPUBENCH_SOURCE_DIR "/tests/gpu/checks.sh") + script});
    EXPECT_TRUE(shell.exit.ok()) << shell.err;
    return ReadFile(client_.folder() / "rows");
  }

 private:
  PrivateClient client_;
};

TEST_F(GpuSections, TellPassedMissedSkippedAndFailedApart) {
  const std::string rows = Rows(R"sh(
    measure r k
    expect_variants r all
    goal() { expect_goal "$1 at $2" "$(best r peer "$2" time)" "$(best r "$1" "$2" time)" 1.5 s; }
    goal 'slow|fast|off' m=1,n=22
    goal 'slow|fast|off' n=2
    goal off n=2
    goal 'fast|wrong' n=22
    goal absent n=2
  )sh",
                                "0x80000000");
  for (const char* row : {
           "passed\tk/slow, all\t2 of 2 cases ran",
           "FAILED\tk/wrong, all\t2 of 2 cases. k/wrong/m=1,n=2: wrong_result. y[0] is",
           "skipped\tk/off, all\tDisabled: too slow, for now\n",
           "FAILED\tlone/default, all\t",
           "passed\tslow|fast|off at m=1,n=22\t",
           "missed\tslow|fast|off at n=2\t",
           "skipped\toff at n=2\t",
           "FAILED\tfast|wrong at n=22\t",
           "FAILED\tabsent at n=2\t",
       }) {
    EXPECT_THAT(rows, HasSubstr(row));
  }
}

// No shape fits this GPU, so a goal is skipped if it finds its cases, and fails if it does not.
TEST_F(GpuSections, EveryGoalNamesCasesOfTheCatalog) {
  const std::string rows =
      Rows("python3() { true; }\n" + Section("goals") + Section("pytorch"), "1000000");
  EXPECT_THAT(rows, Not(testing::ContainsRegex("FAILED|passed|missed|nothing")));
  EXPECT_THAT(rows, HasSubstr("skipped\tjsd/cols=131072,dtype=bf16,rows=8192 over copy"));
  EXPECT_THAT(rows, HasSubstr("skipped\tsplit_k/k=175704,layout=NT,m=136,n=184 over cuBLAS"));
  EXPECT_THAT(rows, HasSubstr("skipped\tcreate_block_mask over closed_form, document"));
  EXPECT_THAT(rows, HasSubstr("skipped\tPyTorch over flash_attention/batch=1,causal=true"));
}

TEST_F(GpuSections, SayWhichPythonPackagesTheHostLacks) {
  EXPECT_EQ(Rows("python3() { false; }\n" + Section("pytorch") + Section("python"), "1000"),
            "\tskipped\tPyTorch\tpython3 has none for CUDA\n"
            "\tskipped\tjax\tpython3 cannot import it\n"
            "\tskipped\tPyTorch\tpython3 has none for CUDA\n");
}

// Nothing fits this GPU, so no interpreter starts, and a case that exists is skipped.
TEST_F(GpuSections, ThePythonSectionFindsItsSuitesAndCases) {
  const std::string rows =
      Rows("python3() { true; }\nGPU_TEST_DIR='" GPUBENCH_SOURCE_DIR "/tests/gpu'\n" +
               Section("python") + Section("twins"),
           "1");
  EXPECT_THAT(rows, Not(HasSubstr("no result")));
  for (const char* row :
       {"softmax/triton, triton's example", "rms_norm/fixed, helion's example",
        "swiglu/pallas, pallas's example", "jsd/pytorch, small shapes",
        "block_mask/pytorch_compiled, full shapes", "a Triton kernel that faults\tskipped"}) {
    EXPECT_THAT(rows, HasSubstr(row));
  }
}

TEST_F(GpuSections, CountFalseAndMissedVerdicts) {
  const std::string rows = Rows(R"sh(
    count() { tr ' ,' '\t\n' <<<"$2" >all.tsv && GPU_TEST_SECTION=$1 expect_true_verdicts all.tsv; }
    count sound '100 1 a unchanged 0,100 1 b inconclusive 0,102 1 a regressed 0.02,102 1 b unchanged 0.004'
    count wrong '100 1 a improved -1,100 1 b regressed 1,100 2 a unchanged 0,102 1 a improved -0.1'
    count absent '100 1 a broken,102 1 all none'
  )sh",
                                "1000");
  EXPECT_EQ(
      rows,
      "sound\tpassed\tat most 1 false verdict in 100 runs\t0 in 1 runs. 1 of 2 cases were "
      "inconclusive\n"
      "sound\tpassed\t2% more work is found in a\t1 of 1 times, and improved 0. It read as +2.00%\n"
      "sound\tmissed\t2% more work is found in b\t0 of 1 times, and improved 0. It read as +0.40%\n"
      "wrong\tFAILED\tat most 1 false verdict in 100 runs\t1 in 2 runs. 0 of 3 cases were "
      "inconclusive\n"
      "wrong\tFAILED\t2% more work is found in a\t0 of 1 times, and improved 1. It read as "
      "-10.00%\n"
      "absent\tFAILED\tevery case is compared\t2 were not: all is none\n"
      "absent\tFAILED\tat most 1 false verdict in 100 runs\t0 in 0 runs. 0 of 0 cases were "
      "inconclusive\n"
      "absent\tFAILED\t2% more work is found\tno result\n");
}

TEST_F(GpuSections, ARunThatMeetsTheDeadlineFailsAndEndsItsSection) {
  const std::string rows = Rows(R"sh(
    sed -i s/fake_wrong/fake_hang/ suites/k/*
    GPU_TEST_DEADLINE=$(($(date +%s) + 2))
    measure hangs k
    (measure late k; row passed "goes on" "")
    row skipped "the next run" $?
  )sh",
                                "0x80000000");
  EXPECT_THAT(rows, testing::MatchesRegex("\tFAILED\tthe run \"hangs\" ends in time\t[^\n]*\n"
                                          "\tskipped\tthe next run\t124\n"));
}

TEST_F(GpuSections, EveryEdgeReachesTheVariantsThatItIsFor) {
  const std::string rows = Rows(Section("edges"), "10000");
  EXPECT_THAT(rows, Not(HasSubstr("FAILED")));
  for (const char* row : {"gemm/wgmma, TF32", "gemm/mma, ragged", "gemm_mixed/wgmma, ragged",
                          "flash_attention/wgmma, ragged", "cross_entropy/online, over"}) {
    EXPECT_THAT(rows, HasSubstr(row));
  }
}

}  // namespace
}  // namespace gpubench
