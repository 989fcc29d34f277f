// Finding a toolkit in each layout, and building with the oldest that is served.
#include "server/worker/cuda/toolkit.h"

#include "tests/server/worker/cuda/fake_gpu.h"

namespace gpubench::worker {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;

class CudaToolkit : public testing::Test {
 protected:
  // Makes the names of NVRTC's files, and a folder of headers.
  void Lay(const std::string& libraries, int version, const std::string& headers) const {
    WriteFile(root / libraries / fmt::format("libnvrtc.so.{}", version / 1000), "");
    WriteFile(root / libraries / ("libnvrtc-builtins.so." + cuda::VersionText(version)), "");
    WriteFile(root / headers / "cuda_fp16.h", "");
  }

  cuda::Toolkit Find(const std::string& home, int driver_cuda = 0,
                     const std::string& arch = "") const {
    wire::ToolkitSearch search;
    search.mutable_callers()->set_cuda_home(root / home);
    search.set_driver_cuda(driver_cuda);
    search.set_arch(arch);
    return cuda::FindToolkit(search);
  }

  TempDir folder;
  const fs::path root = fs::canonical(folder.path());
};

TEST_F(CudaToolkit, EachInstallersLayoutIsRead) {
  for (const auto& [home, libraries, headers] : std::vector<std::array<std::string, 3>>{
           {"installer", "installer/lib64", "installer/include"},
           {"conda", "conda/lib", "conda/targets/x86_64-linux/include"},
           {"usr", "usr/lib/x86_64-linux-gnu", "usr/include"},
           {"12/nvidia", "12/nvidia/cuda_nvrtc/lib", "12/nvidia/cuda_runtime/include"},
           {"13/nvidia", "13/nvidia/cu13/lib", "13/nvidia/cu13/include"}}) {
    Lay(libraries, 12080, headers);
    const cuda::Toolkit toolkit = Find(home);
    EXPECT_EQ(toolkit.version, 12080);
    EXPECT_EQ(toolkit.nvrtc, root / libraries / "libnvrtc.so.12");
    EXPECT_THAT(toolkit.include_folders, Contains(root / headers));
  }
}

TEST_F(CudaToolkit, TheDriverChoosesBetweenTwoAndTheirHeadersNeverMix) {
  Lay("nvidia/cu13/lib", 13000, "nvidia/cu13/include");
  EXPECT_THAT(
      ErrorOf([&] { Find("nvidia", 12040); }),
      testing::AllOf(HasSubstr("too new for a driver of CUDA 12.4"), HasSubstr("nvrtc-cu12")));
  Lay("nvidia/cuda_nvrtc/lib", 12060, "nvidia/cuda_runtime/include");
  EXPECT_THAT(Find("nvidia", 13000).include_folders,
              testing::ElementsAre(root / "nvidia/cu13/include"));
  EXPECT_THAT(Find("nvidia", 12040).include_folders,
              testing::ElementsAre(root / "nvidia/cuda_runtime/include"));
}

TEST_F(CudaToolkit, OneThatCannotBuildForTheGpuIsPassedOver) {
  Lay("nvidia/cu13/lib", 13000, "nvidia/cu13/include");
  EXPECT_THAT(ErrorOf([&] { Find("nvidia", 13000, "sm_70"); }),
              testing::AllOf(HasSubstr("cannot build for sm_70"), HasSubstr("nvrtc-cu12")));
  Lay("nvidia/cuda_nvrtc/lib", 12040, "nvidia/cuda_runtime/include");
  EXPECT_EQ(Find("nvidia", 13000, "sm_70").version, 12040);
  EXPECT_THAT(ErrorOf([&] { Find("nvidia", 12080, "sm_120"); }),
              HasSubstr("cannot build for sm_120"));
}

TEST_F(CudaToolkit, OneThatIsTooOldIsNamed) {
  Lay("usr/lib", 12000, "usr/include");
  EXPECT_THAT(ErrorOf([&] { Find("usr"); }), HasSubstr("CUDA 12.0 in " + (root / "usr").string()));
}

TEST_F(CudaToolkit, ALauncherLinksARuntimeThatHasOnlyItsVersionedName) {
  // As pip lays out the toolkit that this was built with.
  const cuda::Toolkit whole = cuda::FindToolkit();
  const fs::path pip = root / "nvidia/cu13";
  fs::create_directories(pip / "lib");
  fs::create_directory_symlink(whole.include_folders.at(0), pip / "include");
  const std::string runtime = fmt::format("libcudart.so.{}", whole.version / 1000);
  for (const fs::path& library : {whole.nvrtc, whole.builtins, whole.nvrtc.parent_path() / runtime})
    fs::create_symlink(library, pip / "lib" / library.filename());
  Harness worker({"CUDA_HOME=" + (root / "nvidia").string(), "LIBRARY_PATH="});
  const wire::BuildResult result = worker.Build(
      Parse<wire::BuildSpec>(R"(kind: KIND_HOST arch: "sm_90" source: "k.cc" entries: "f")"),
      {{"k.cc", "#include <cuda_runtime.h>\nvoid f() { cudaDeviceSynchronize(); }"}});
  EXPECT_EQ(result.outcome(), wire::BuildResult::OUTCOME_BUILT) << result.log();
  EXPECT_THAT(result.artifact().image(), HasSubstr(runtime));
}

class Cuda124 : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(kCuda124)) GTEST_SKIP() << "tests/run.sh has not fetched CUDA 12.4.";
  }

  wire::BuildResult Build(const std::string& spec, const std::string& source) {
    return gpu->Build(Parse<wire::BuildSpec>(R"(source: "k.cu" entries: "k" )" + spec),
                      {{"k.cu", source}});
  }

  FakeGpu gpu{{"FAKE_CUDA_VERSION=12040", fmt::format("CUDA_HOME={}", kCuda124)}};
};

TEST_F(Cuda124, AKernelWithTheUsualHeadersIsBuiltAndTimed) {
  gpu.Build(R"(entries: "k_25us")", R"(
      #include <cooperative_groups.h>
      #include <cuda_bf16.h>
      #include <cuda_runtime.h>

      #include <climits>
      #include <cstdint>
      static_assert(CUDA_VERSION == 12040 && INT32_MIN == -2147483647 - 1 && UINT64_MAX + 1 == 0);
      static_assert(sizeof(std::int64_t) == 8 && sizeof(uintptr_t) == 8 && INT_MAX == 2147483647);
      __global__ void k_25us(const float* x, float* y) { *y = __float2bfloat16(*x); })");
  ASSERT_FALSE(gpu.Load({"calls " + CallOf(0, "k_25us", kX + kY)}).programs(0).has_failure());
  for (const v1::Mode mode : {v1::MODE_COLD, v1::MODE_WARM})
    EXPECT_NEAR(gpu.Sample(mode, 0, 1).sample().turns().at(0).seconds().at(0), 27e-6, 1e-7);
}

TEST_F(Cuda124, WithoutNvccAnErrorIsStillAnErrorAndALauncherSaysWhatToInstall) {
  const wire::BuildResult wrong = Build(R"(arch: "sm_90")", "__global__ void k() { typo = 1; }");
  EXPECT_EQ(wrong.outcome(), wire::BuildResult::OUTCOME_COMPILE_ERROR);
  EXPECT_THAT(wrong.log(), testing::AllOf(HasSubstr("typo"), HasSubstr("has no nvcc")));
  EXPECT_TRUE(wrong.may_need_compiler());
  const wire::BuildResult launcher = Build(R"(arch: "sm_90" kind: KIND_HOST)", "void k() {}");
  EXPECT_EQ(launcher.outcome(), wire::BuildResult::OUTCOME_NO_COMPILER);
  EXPECT_THAT(launcher.log(), HasSubstr("cuda-nvcc"));
  EXPECT_EQ(Build(R"(arch: "sm_100f")", "").outcome(), wire::BuildResult::OUTCOME_NO_COMPILER);
}

TEST_F(Cuda124, ABuildUsesTheChosenToolkitAlthoughANewerLiesInsideIt) {
  const TempDir both;
  for (const fs::directory_entry& part : fs::directory_iterator(kCuda124))
    fs::create_symlink(part, both.path() / part.path().filename());
  for (const char* name : {"libnvrtc.so.13", "libnvrtc-builtins.so.13.0"})
    WriteFile(both.path() / "cu13/lib" / name, "");
  const wire::BuildResult result =
      Build(fmt::format(R"(arch: "sm_90" toolkit: "{}")", both.path().string()),
            "__global__ void k() {}");
  EXPECT_EQ(result.compiler(), "nvrtc 12.4") << result.log();
}

// The worker starts only on a driver that has all of its functions, and it starts on the fake.
TEST_F(Cuda124, TheFakeDriverHasNoFunctionThatThisVersionLacks) {
  const std::string header = ReadFile(fs::path(kCuda124) / "cuda_runtime/include/cuda.h");
  std::istringstream symbols(
      Capture({.argv = {"nm", "-D", "--defined-only", fmt::format("{}/libcuda.so.1", kFakeDriver)}})
          .out);
  int functions = 0;
  for (std::string name; symbols >> name;) {
    if (!name.starts_with("cu") || name.starts_with("cuProfiler")) continue;
    EXPECT_NE(header.find(name), std::string::npos) << name;
    ++functions;
  }
  EXPECT_GT(functions, 40);
}

TEST_F(Cuda124, ItsAssemblerTakesTheWorkersOwnPtx) {
  const fs::path build = fs::path(GPUBENCH_BIN_DIR).parent_path();
  for (const char* arch : {"-arch=sm_60", "-arch=sm_87", "-arch=sm_90"}) {
    const Captured ran =
        Capture({.argv = {build / "ptxas-12.4/nvidia/cuda_nvcc/bin/ptxas", arch, "-o", "/dev/null",
                          build / "share/gpubench/cubins/own.ptx"}});
    EXPECT_TRUE(ran.exit.ok()) << arch << ran.err;
  }
}

}  // namespace
}  // namespace gpubench::worker
