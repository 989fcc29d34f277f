// The real NVRTC and nvcc, in a worker that has no driver.
#include "server/worker/cuda/cubin.h"
#include "server/worker/cuda/options.h"
#include "tests/server/worker/harness.h"
#include "tests/support.h"

namespace gpubench::worker {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class CudaBuild : public testing::Test {
 protected:
  wire::BuildResult Build(const std::string& spec, const std::string& source,
                          std::map<std::string, std::string> others = {}) {
    auto whole = Parse<wire::BuildSpec>(R"(arch: "sm_90" source: "src/k.cu")");
    whole.MergeFrom(Parse<wire::BuildSpec>(spec));
    others[whole.source()] = source;
    return worker.Build(whole, others);
  }

  Harness worker;
};

MATCHER_P(BuiltBy, compiler, "") {
  *result_listener << arg.compiler() << ": " << arg.log();
  return arg.outcome() == wire::BuildResult::OUTCOME_BUILT &&
         arg.compiler().starts_with(compiler) && arg.artifact().image().starts_with("\177ELF");
}

MATCHER_P2(Ends, outcome, log, "") {
  *result_listener << arg.log();
  return arg.outcome() == outcome && testing::Matches(log)(arg.log());
}

constexpr auto kError = wire::BuildResult::OUTCOME_COMPILE_ERROR;
constexpr auto kUnsupported = wire::BuildResult::OUTCOME_UNSUPPORTED;

constexpr const char* kSpilling = R"(
    extern "C" __global__ void k(float* y) {
      __shared__ float tile[100];
      float held[96];
      #pragma unroll
      for (int i = 0; i < 96; ++i) held[i] = ((volatile float*)y)[i];
      tile[threadIdx.x] = y[0];
      __syncthreads();
      #pragma unroll
      for (int i = 0; i < 96; ++i) ((volatile float*)y)[i] = held[95 - i] * tile[3];
    })";

TEST_F(CudaBuild, AKernelSharesACompilationOnlyIfItsCodeStaysTheSame) {
  const std::string source = R"(
      __device__ int count;
      
      template <int N> __global__ void scale(float* y) { y[threadIdx.x] *= N; }
      template <int N> __global__ void counts(float* y) { *y = count += N; })";
  const auto code_of = [](const wire::BuildResult& result) {
    const auto sections = cuda::ReadCubin(result.artifact().image()).value().sections;
    const std::string name = ".text." + result.artifact().entries(0);
    return std::string(std::ranges::find(sections, name, &cuda::Cubin::Section::name)->content);
  };
  for (const std::string host_code : {"", "int main() {}"}) {
    const wire::BuildResult shared =
        Build("entries: 'scale<5>' siblings {entries: 'scale<3>'} siblings {entries: 'counts<1>'}",
              source + host_code);
    ASSERT_EQ(shared.siblings_size(), 2) << shared.log();
    EXPECT_EQ(code_of(shared.siblings(0)),
              code_of(Build("entries: 'scale<3>'", source + host_code)));
    EXPECT_EQ(shared.siblings(1).outcome(), wire::BuildResult::OUTCOME_UNSHARED);
  }
}

TEST_F(CudaBuild, NvrtcTakesStandardHeadersLocalIncludesAndNvccsOptions) {
  const wire::BuildResult result = Build(
      R"(entries: ["ns::k<__half, 4>", "plain"] symbols: "table" include: "lib"
         defines { name: "PAIR" value: "1, 2" }
         options: ["-O3", "--use_fast_math", "-Xcompiler", "-Wall", "-DFROM_OPTION=3",
                   "--expt-relaxed-constexpr", "-arch=sm_80", "-std=c++17"])",
      R"(#include <cstdint>
      #include <cmath>
      #include <cfloat>
      #include <cassert>
      #include <stdio.h>
      #include <cuda.h>
      #include <cuda_runtime.h>
      #include <cooperative_groups.h>
      #include "beside.h"
      #include <far.h>
      static_assert(CUDA_VERSION >= 12040 && __CUDA_ARCH__ == 900 && FROM_OPTION == 3);
      static __constant__ int table[] = {PAIR};
      namespace ns {
      template <typename T, int N> static __global__ void k(T*, float* y, std::uint32_t n) {
        assert(n > 0);
        printf("%d", table[n]);
        *y = std::exp(*y) > FLT_MAX ? -INFINITY : NAN + kBeside + kFar;
      }
      }
      extern "C" __global__ void plain(int64_t*) {})",
      {{"src/beside.h", "constexpr int kBeside = 1;"}, {"lib/far.h", "constexpr int kFar = 2;"}});
  EXPECT_THAT(result, BuiltBy("nvrtc 1"));
  EXPECT_THAT(result.artifact().entries(), ElementsAre(HasSubstr("I6__halfLi4E"), "plain"));
  EXPECT_THAT(result.artifact().symbols(), ElementsAre(HasSubstr("table")));
  EXPECT_EQ(result.log(), "");
  EXPECT_THAT(result.artifact().image(), Not(HasSubstr(worker.tmpdir().string())));
}

TEST_F(CudaBuild, NvccTakesAFileWithHostCodeAndStillFindsItsKernels) {
  const wire::BuildResult result = Build(
      R"(entries: ["never_launched<__nv_bfloat16, 8>", "hidden", "norm"] symbols: "table"
         source: "my $(kernels)/k.cu" defines { name: "N" value: "1, 2" })",
      "\xef\xbb\xbf"
      R"(#include <vector>
      static __constant__ float table[4];
      template <typename T, int kSize> __global__ void never_launched(T*) {}
      namespace { __global__ void hidden(float* y) { *y = table[1]; } }
      static __global__ void norm() {}
      int main() { std::vector<float> y(4); hidden<<<1, 1>>>(y.data()); })");
  EXPECT_THAT(result, BuiltBy("nvcc 1"));
  EXPECT_THAT(result.artifact().entries(),
              ElementsAre(HasSubstr("never_launchedI13__nv_bfloat16Li8E"), HasSubstr("6hiddenEPf"),
                          HasSubstr("4normv")));
  EXPECT_THAT(result.artifact().symbols(), ElementsAre("table"));
  EXPECT_THAT(result.artifact().image(), Not(HasSubstr("gpubench_marker")));
}

TEST_F(CudaBuild, BothCompilersReportRegistersSpillsAndSharedMemory) {
  for (const auto& [compiler, more] : {std::pair{"nvrtc", ""}, {"nvcc", "int main() {}"}}) {
    const wire::BuildResult result =
        Build(R"(entries: "k" options: ["-maxrregcount", "32"])", std::string(kSpilling) + more);
    ASSERT_THAT(result, BuiltBy(compiler));
    EXPECT_EQ(result.resources().at(0).registers(), 32);
    EXPECT_GT(result.resources(0).spill_bytes(), 400);
    EXPECT_EQ(result.resources(0).static_shared_bytes(), 400);
    EXPECT_THAT(result.log(), Not(HasSubstr("bytes")));
  }
}

TEST_F(CudaBuild, EachGenerationsCubinsAreRead) {
  for (const char* arch : {"sm_75", "sm_80", "sm_90a", "sm_100a", "sm_100f", "sm_120"}) {
    const wire::BuildResult result =
        Build(fmt::format(R"(arch: "{}" entries: "k" symbols: ["large", "table"])", arch), R"(
            __device__ int large[1 << 20];
            __constant__ int table[4];
            __global__ void k(int* y) {
              __shared__ volatile int tile[12000];
              *y = tile[*y] + large[*y] + table[*y];
            })");
    ASSERT_THAT(result, BuiltBy("nvrtc")) << arch;
    EXPECT_EQ(result.resources().at(0).static_shared_bytes(), 48000) << arch;
  }
}

TEST_F(CudaBuild, AnErrorIsNvccsWithTheSuitesOwnPath) {
  EXPECT_THAT(Build(R"(entries: "k")", "int main() {}\n__global__ void k() { typo = 1; }"),
              Ends(kError, AllOf(StartsWith("src/k.cu(2): error"), HasSubstr("typo"),
                                 Not(HasSubstr("JIT")))));
}

TEST_F(CudaBuild, AnEntryThatIsMissingOrNoKernelIsNamed) {
  EXPECT_THAT(Build(R"(entries: "absent")", "__global__ void k() {}"),
              Ends(kError, HasSubstr("\"absent\" is undefined")));
  EXPECT_THAT(Build(R"(entries: "helper")", "__device__ void helper() {}"),
              Ends(kError, HasSubstr("helper in src/k.cu is not a __global__ function")));
}

TEST_F(CudaBuild, HopperInstructionsNeedTheirOwnTarget) {
  const std::string source =
      R"(__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); })";
  EXPECT_THAT(Build(R"(entries: "k" arch: "sm_90a")", source), BuiltBy("nvrtc"));
  EXPECT_THAT(Build(R"(entries: "k" options: "-arch=sm_90a")", source + "int main() {}"),
              BuiltBy("nvcc"));
  EXPECT_THAT(Build(R"(entries: "k")", source), Ends(kError, HasSubstr("requires = \"sm_90a\"")));
}

TEST_F(CudaBuild, WhatTheArchitectureCannotTakeIsNoCompileError) {
  EXPECT_THAT(Build(R"(arch: "compute_90")", ""),
              Ends(wire::BuildResult::OUTCOME_NO_COMPILER, HasSubstr("compute_90")));
  EXPECT_THAT(Build(R"(entries: "k")", R"(__global__ void k(int* y) {
                  __shared__ volatile int tile[100000];
                  *y = tile[*y];
                })"),
              Ends(wire::BuildResult::OUTCOME_UNLAUNCHABLE, HasSubstr("too much shared data")));
}

TEST_F(CudaBuild, PtxAndCubinsAreSearchedByCxxName) {
  const std::string ptx =
      ".version 8.0\n.target sm_90\n.address_size 64\n"
      ".visible .entry _ZN2ns1kIfLi4EEEvPT_(.param .u64 y) { ret; }\n";
  const std::string entry = R"(entries: "ns::k<float,4>" )";
  const wire::BuildResult assembled = Build(entry + R"(source: "k.ptx")", ptx);
  EXPECT_THAT(assembled, BuiltBy("ptxas"));
  EXPECT_THAT(Build(entry + R"(source: "k.ptx")", ptx + "nonsense"),
              Ends(kError, HasSubstr(" k.ptx")));
  EXPECT_THAT(Build(entry + R"(source: "k.ptx" arch: "sm_80")", ptx),
              Ends(kUnsupported, testing::_));

  const std::string& cubin = assembled.artifact().image();
  EXPECT_THAT(Build(entry + R"(source: "k.cubin")", cubin).artifact().entries(),
              ElementsAre("_ZN2ns1kIfLi4EEEvPT_"));
  EXPECT_THAT(Build(R"(entries: "other" source: "k.cubin")", cubin),
              Ends(kError, HasSubstr("has no other. Name one of these: _ZN2ns1k")));
  for (const std::size_t size : {std::size_t{0}, cubin.size() / 2, cubin.size() - 1}) {
    EXPECT_THAT(Build(entry + R"(source: "k.cubin")", cubin.substr(0, size)),
                Ends(kError, HasSubstr("not a whole cubin")));
  }
}

TEST_F(CudaBuild, NamesThatNvccWouldHandToAShellAreRefused) {
  EXPECT_THAT(Build(R"(include: "$HOME")", ""), Ends(kError, HasSubstr("character $ in $HOME")));
  EXPECT_THAT(Build(R"(link: "a;b")", ""), Ends(kError, HasSubstr("character ; in a;b")));
}

TEST(CudaOptions, ATargetWithMoreInstructionsIsKeptIfTheGpuHasThem) {
  for (const auto& [gpu, option, arch] : std::vector<std::array<std::string, 3>>{
           {"sm_90", "-arch=sm_90a", "sm_90a"},
           {"sm_100", "-arch=sm_100f", "sm_100f"},
           {"sm_103", "-gencode arch=compute_100f,code=sm_100f", "sm_100f"},
           {"sm_103", "-code=sm_100f,sm_103a", "sm_103a"},
           {"sm_103", "-arch=sm_100a", "sm_103"},
           {"sm_100f", "-arch=sm_100a", "sm_100f"},
           {"sm_120", "-arch=sm_100f", "sm_120"},
           {"sm_100a", "-arch=sm_100f", "sm_100a"}}) {
    const auto spec = Parse<wire::BuildSpec>(fmt::format("arch: {:?} options: {:?}", gpu, option));
    EXPECT_EQ(cuda::ReadOptions(spec).arch, arch) << gpu << " " << option;
  }
  const auto both =
      Parse<wire::BuildSpec>(R"(arch: "sm_103" options: ["-code=sm_100f", "-code=sm_100a"])");
  EXPECT_EQ(cuda::ReadOptions(both).arch, "sm_100f");
}

TEST(CudaOptions, OneThatNvrtcLacksGoesToNvccAndIsNeverDropped) {
  const cuda::Options options = cuda::ReadOptions(Parse<wire::BuildSpec>(
      R"(arch: "sm_90" options: ["-Xcicc", "-O1", "-lineinfo", "--default-stream", "per-thread"])"));
  EXPECT_FALSE(options.nvrtc.has_value());
  EXPECT_THAT(options.nvcc,
              ElementsAre("-Xcicc", "-O1", "--generate-line-info", "--std=c++20", "--optimize=2"));
}

}  // namespace
}  // namespace gpubench::worker
