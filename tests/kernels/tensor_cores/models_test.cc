// The tensor-core kernels themselves, on the cpu device's models of their instructions.
#include <gmock/gmock.h>

#include <map>

#include "proto/common/file.h"
#include "tests/kernels/private_client.h"

namespace gpubench {
namespace {

// Works on a copy of the catalog.
class Models : public testing::Test {
 protected:
  Models() { copy(kCatalog, client_.folder(), std::filesystem::copy_options::recursive); }

  void Replace(const std::string& file, const std::string& old, const std::string& with) {
    std::string text = ReadFile(client_.folder() / file);
    ASSERT_THAT(text, testing::HasSubstr(old));
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
      text.replace(at, old.size(), with);
    }
    WriteFile(client_.folder() / file, text);
  }

  v1::GetRunResponse Check(const std::string& suite, const std::string& variants,
                           const std::vector<std::string>& axes) {
    Replace(suite + "/gpubench.toml", "\nrequires =", "\n# requires =");
    std::vector<std::string> flags = {"run", "--suite=" + suite, "--device=cpu", "--check-only",
                                      "--variant=" + variants};
    for (const std::string& axis : axes) flags.push_back("--axis=" + axis);
    return client_.Ask(flags);
  }

  static void ExpectRight(int cases, const v1::GetRunResponse& run) {
    EXPECT_EQ(run.results_size(), cases);
    for (const v1::CaseResult& result : run.results()) {
      EXPECT_EQ(result.status(), v1::CASE_STATUS_OK) << result.name() << ": " << result.message();
      EXPECT_THAT(result.reference(), testing::HasSubstr("/naive/"));
    }
  }

  PrivateClient client_;
};

// Each shape has ragged tiles, and goes more than once round the ring.

TEST_F(Models, Gemm) {
  ExpectRight(5, Check("gemm", "mma,wgmma", {"dtype=bf16", "m=277", "n=264", "k=200"}));
}

TEST_F(Models, GemmThroughTf32) {
  ExpectRight(2,
              Check("gemm", "mma,wgmma",
                    {"dtype=f32", "m=131", "n=136", "k=136", "tile=128", "stages=3", "cluster=1"}));
}

TEST_F(Models, GemmMixed) {
  ExpectRight(4, Check("gemm_mixed", "mma,wgmma", {"m=257", "n=144", "k=392"}));
}

// One shape has an empty group, and the other a group of more than a tile.
TEST_F(Models, GroupedGemm) {
  ExpectRight(6, Check("grouped_gemm", "mma,wgmma", {"groups=3", "m=5,263", "n=136", "k=200"}));
}

TEST_F(Models, FlashAttention) {
  ExpectRight(8, Check("flash_attention", "mma,wgmma", {"batch=1", "heads=1", "seq=389"}));
}

TEST_F(Models, FlashAttentionKeepsHeadsApart) {
  ExpectRight(
      2, Check("flash_attention", "mma,wgmma",
               {"batch=1", "heads=3", "seq=5", "causal=false", "turns=1", "warps=8", "keys=64"}));
}

TEST_F(Models, SplitKByWgmmaWithEitherFactorTransposed) {
  Replace("split_k/gpubench.toml", "-arch=sm_90a", "-D__CUDA_ARCH_FEAT_SM90_ALL");
  ExpectRight(2, Check("split_k", "serial", {"layout=TT,NN", "m=72", "n=136", "k=776", "split=2"}));
}

TEST_F(Models, SplitKByTma) {
  // The cpu device has no clusters, not even of one block.
  Replace("split_k/gpubench.toml", "\ncluster =", "\n# cluster =");
  ExpectRight(4, Check("split_k", "tma_*",
                       {"layout=TT,NN", "m=72", "n=136", "k=56,1032", "cluster=1", "tile=128"}));
}

TEST_F(Models, NoticeAMissingWait) {
  Replace("tensor_cores/copy_pipeline.cuh", "copy_wait<kAhead - 1>", "copy_wait<kAhead>");
  Replace("tensor_cores/wgmma_engine.cuh", "wgmma_wait<0>", "wgmma_wait<1>");
  const v1::GetRunResponse run = Check("grouped_gemm", "mma,wgmma",
                                       {"groups=1", "m=8", "n=8", "k=200", "tile=128", "stages=6"});
  ASSERT_EQ(run.results_size(), 2);
  for (const v1::CaseResult& result : run.results()) {
    EXPECT_EQ(result.status(), v1::CASE_STATUS_WRONG_RESULT) << result.name();
  }
}

TEST_F(Models, SplitKToleranceAtTheLongestKTellsRightFromWrong) {
  // It sums the first `kept` 128ths of K, and truncates after every 16 as tensor cores do.
  WriteFile(client_.folder() / "split_k/partial.cu", R"(
#include "tensor_cores/ptx/mma.cuh"
__global__ void partial(const __half* a, const __half* b, __half* c, int k, int kept) {
  float sum = 0;
  for (int first = 0; first < k / 128 * kept; first += 16) {
    model::Line row, col;
    for (int i = 0; i < 16; ++i) row[i] = a[blockIdx.x * k + first + i];
    for (int i = 0; i < 16; ++i) col[i] = b[threadIdx.x * k + first + i];
    sum = model::add_products<__half>(sum, row, col);
  }
  c[blockIdx.x * blockDim.x + threadIdx.x] = sum;
})");
  Replace("split_k/gpubench.toml", "[kernel.split_k.variant.naive]", R"toml(
[kernel.split_k.variant.partial]
source = "split_k/partial.cu"
entry = "partial"
axes = { kept = [0, 127, 128] }
pass = ["a", "b", "c", "k", "i32(kept)"]
grid = ["m"]
block = ["n"]
[kernel.split_k.variant.naive])toml");
  const v1::GetRunResponse run =
      Check("split_k", "partial", {"layout=TN", "m=4", "n=4", "k=262144"});
  std::map<std::string, v1::CaseStatus> statuses;
  for (const v1::CaseResult& result : run.results()) statuses[result.tuning()] = result.status();
  EXPECT_THAT(statuses,
              testing::ElementsAre(testing::Pair("kept=0", v1::CASE_STATUS_WRONG_RESULT),
                                   testing::Pair("kept=127", v1::CASE_STATUS_WRONG_RESULT),
                                   testing::Pair("kept=128", v1::CASE_STATUS_OK)));
}

}  // namespace
}  // namespace gpubench
