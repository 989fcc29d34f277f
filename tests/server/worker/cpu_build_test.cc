#include "server/worker/base/elf.h"
#include "server/worker/base/host_compiler.h"
#include "tests/server/worker/rig.h"

namespace gpubench::worker {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string CodeOf(const wire::BuildResult& result) {
  const Elf elf(result.artifact().image());
  for (const Elf64_Shdr& section : elf.sections()) {
    if (elf.NameOf(section) == ".text") return std::string(elf.Content(section));
  }
  return "";
}

TEST(CpuBuild, AKernelRunsBesideCodeThatNeedsAGpu) {
  Rig rig;
  rig.Use("application.cu", {"plain"});
  EXPECT_EQ(rig.Count("plain", Launch(1, 2)), "10");
  EXPECT_TRUE(std::filesystem::is_empty(rig.tmpdir()));
}

TEST(CpuBuild, DefinesIncludeFoldersOptionsAndTypeHeadersReachTheCompiler) {
  const wire::BuildResult result = Rig().Compile(
      "entries: 'k<__nv_bfloat16, TILE>' include: 'lib' defines {name: 'TILE' value: '8'} "
      "options: ['--use_fast_math', '-Xptxas', '-v', '-DMORE=2', '-std=c++14']",
      {{"-a dir/k.cu",
        "#include <b.h>\ntemplate <typename T, int N> __global__ void k(T*) {\n"
        "static_assert(N + MORE + kB + sizeof(T) == 13); } // no line end"},
       {"lib/b.h", "constexpr int kB = 1;"}});
  EXPECT_TRUE(result.has_artifact()) << result.log();
  EXPECT_THAT(result.compiler(), StartsWith("g++ "));
  EXPECT_GT(result.seconds(), 0);
}

TEST(CpuBuild, WhatNeedsAGpuIsUnsupportedAndNamed) {
  const auto expect = [](const std::string& feature, const std::string& text,
                         const std::string& spec = "", const std::string& name = "k.cu") {
    const wire::BuildResult result = Rig().Compile("entries: 'k' " + spec, {{name, text}});
    EXPECT_EQ(result.outcome(), wire::BuildResult::OUTCOME_UNSUPPORTED) << result.log();
    EXPECT_THAT(result.log(), StartsWith("It uses " + feature));
  };
  expect("inline PTX", "__global__ void k() { asm(\"bar.sync 0;\"); }");
  expect("tensor cores", "#include <mma.h>\n__global__ void k() { nvcuda::wmma::mma_sync(); }");
  expect("CUtensorMap", "#include <cuda.h>\n__global__ void k(CUtensorMap map) {}");
  expect("__cluster_dims__", "__global__ void __cluster_dims__(2) k() {}");
  expect("cublasCreate_v2", R"(extern "C" void cublasCreate_v2(); void k() { cublasCreate_v2(); })",
         "kind: KIND_HOST link: 'cublas'");
  expect("PTX", "", "", "k.ptx");
}

TEST(CpuBuild, AMistakeIsACompileErrorAtTheUsersLine) {
  const auto log = [](const std::string& text) {
    Rig rig;
    const wire::BuildResult result =
        rig.Compile("entries: 'k'", {{"src/k.cu", text}, {"util/bad.h", "\nint x = ;"}});
    EXPECT_EQ(result.outcome(), wire::BuildResult::OUTCOME_COMPILE_ERROR);
    EXPECT_THAT(result.log(), Not(HasSubstr(rig.tmpdir())));
    return "\n" + result.log();
  };
  EXPECT_THAT(log("#include \"util/bad.h\"\n__global__ void k() {}\nvoid f() { k<<<1,\n1>>>(); }\n"
                  "__device__ void g() { asm(\"a;\"\n\"b;\");\n__syncthread(); }"),
              AllOf(HasSubstr("\nutil/bad.h:2:"), HasSubstr("\nsrc/k.cu:7:1:"),
                    HasSubstr("'__syncthread'")));
  EXPECT_THAT(log("#include \"gone.cuh\""), HasSubstr("gone.cuh: No such file"));
  EXPECT_THAT(log("__global__ void other() {}"), HasSubstr("'k' was not declared"));
  EXPECT_THAT(log("void f(); __global__ void k() { f(); }"),
              HasSubstr("undefined reference to `f()'"));
}

TEST(CpuBuild, ALibraryIsTheSameWhateverSharesItsCompilation) {
  const std::map<std::string, std::string> files = {{"k.cu", R"(
      static float big(float x, int n) {
        for (int i = 0; i < n; ++i) x = sinf(x) * cosf(x + i) + expf(x) / logf(x + n) + powf(x, i);
        return x;
      }
      template <int N> __global__ void k(float* y) { static int calls; *y = big(*y, N) + ++calls; }
      static __global__ void other(float* y) { *y = big(*y, *y); })"}};
  Rig rig;
  const wire::BuildResult alone = rig.Compile("entries: 'k<2>'", files);
  const wire::BuildResult shared =
      rig.Compile("entries: 'other' siblings {entries: 'k<1>'} siblings {entries: 'k<2>'}", files);
  ASSERT_EQ(shared.siblings_size(), 2) << shared.log();
  EXPECT_TRUE(CodeOf(shared.siblings(1)) == CodeOf(alone));
  EXPECT_FALSE(CodeOf(shared.siblings(0)) == CodeOf(alone));
}

TEST(CpuBuild, APathOutsideTheRootIsRefused) {
  Rig rig;
  const std::string file = fmt::format("{{path: '../../k.cu' digest: '{}'}}", rig.AddBlob(""));
  EXPECT_THAT(
      rig.Ask("build {arch: 'cpu' source: '../../k.cu' files " + file + "}").failure().message(),
      HasSubstr("not inside the suite's root"));
  EXPECT_TRUE(std::filesystem::is_empty(rig.tmpdir()));
}

TEST(CpuBuild, AMissingCompilerIsNamed) {
  Rig rig({"PATH=/nowhere"});
  EXPECT_THAT(rig.Compile("", {{"k.cu", ""}}).log(), HasSubstr("conda-forge gxx"));
}

TEST(HostOptions, NvccsOwnAreDroppedWithTheirValues) {
  EXPECT_THAT(HostOptions(Parse<wire::BuildSpec>(
                  "source: 'k.cu' options: ['-O3', '-Xptxas', '-O1', '-lineinfo', '-arch=sm_90', "
                  "'-maxrregcount=64', '-fmad=false', '-D', 'A=1', '-DB=2', '--std', 'c++17', "
                  "'-Xcompiler=-fopenmp,-Wall', '-Werror', 'all-warnings', '-march=native']")),
              testing::ElementsAre("-O3", "-DA=1", "-DB=2", "-std=c++17", "-fopenmp", "-Wall",
                                   "-march=native"));
}

}  // namespace
}  // namespace gpubench::worker
