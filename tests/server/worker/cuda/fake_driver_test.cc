// The other tests mean something only if each rule of the fake driver fires.
#include "proto/common/process.h"
#include "server/worker/cuda/nvrtc.h"
#include "server/worker/cuda/open.h"
#include "server/worker/cuda/timer.h"
#include "tests/support.h"

namespace gpubench::worker::cuda {
namespace {

// The fake's state lasts as long as its process, so each misuse runs in a child.
void ExpectStderr(const std::string& pattern, const std::function<void()>& action) {
  const auto child = [&] {
    action();
    std::_Exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), pattern);
}

void UseFake() {
  ::unsetenv("CUDA_VISIBLE_DEVICES");
  const Library fake(fmt::format("{}/libcuda.so.1", kFakeDriver));
}

// A context with one of everything, which each rule's test misuses.
struct Scene {
  explicit Scene(const std::string& image) : cubin(image) {
    cuda.cuModuleLoadData(&module, cubin.data());
    cuda.cuStreamCreate(&stream, CU_STREAM_DEFAULT);
    cuda.cuEventCreate(&event, CU_EVENT_DEFAULT);
    cuda.cuMemAlloc(&memory, 64);
  }

  CUresult Launch(const char* name, void** arguments = nullptr) {
    CUfunction function = nullptr;
    cuda.cuModuleGetFunction(&function, module, name);
    return cuda.cuLaunchKernelEx(&config, function, arguments, nullptr);
  }

  void BlockStream() {
    void* pinned = nullptr;
    CUdeviceptr signals = 0;
    std::uint64_t two_seconds = 2'000'000'000;
    std::uint64_t zero = 0;
    cuda.cuMemHostAlloc(&pinned, sizeof(Signals), CU_MEMHOSTALLOC_DEVICEMAP);
    cuda.cuMemHostGetDevicePointer(&signals, pinned, 0);
    *static_cast<Signals*>(pinned) = {};
    std::array<void*, 3> arguments = {&signals, &two_seconds, &zero};
    Launch("gpubench_block_stream", arguments.data());
  }

  void Capture() const { cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }
  void Record(unsigned flags) const { cuda.cuEventRecordWithFlags(event, stream, flags); }
  void Read() { cuda.elapsed_time(&milliseconds, event, event); }

  const Driver& cuda = Cuda();
  const std::string& cubin;
  Context context{0};
  CUmodule module = nullptr;
  CUstream stream = nullptr;
  CUevent event = nullptr;
  CUdeviceptr memory = 0;
  float milliseconds = 0;
  CUlaunchConfig config{1, 1, 1, 1, 1, 1};
};

struct Rule {
  const char* violation;
  void (*misuse)(Scene& s);
};

// clang-format off
const auto kRules = std::to_array<Rule>({
    {"no current context", [](Scene& s) { s.cuda.cuCtxSetCurrent(nullptr); s.Launch("k"); }},
    {"the event was not recorded", [](Scene& s) { s.Read(); }},
    {"the event was not waited for", [](Scene& s) { s.Record(0); s.Read(); }},
    {"cuCtxSynchronize: waits behind a stream blocker",
     [](Scene& s) { s.BlockStream(); s.cuda.cuCtxSynchronize(); }},
    {"cuMemAlloc_v2: waits behind a stream blocker",
     [](Scene& s) { s.BlockStream(); s.cuda.cuMemAlloc(&s.memory, 1); }},
    {"cuMemFree_v2: waits behind a stream blocker",
     [](Scene& s) { s.BlockStream(); s.cuda.cuMemFree(s.memory); }},
    {"cuModuleLoadData: waits behind a stream blocker",
     [](Scene& s) { s.BlockStream(); s.cuda.cuModuleLoadData(&s.module, s.cubin.data()); }},
    {"first launch is behind a stream blocker", [](Scene& s) { s.BlockStream(); s.Launch("k"); }},
    {"modules would load lazily",
     [](Scene& s) {
       ::unsetenv("CUDA_MODULE_LOADING");
       s.cuda.cuModuleLoadData(&s.module, s.cubin.data());
     }},
    {"CUDA_LAUNCH_BLOCKING",
     [](Scene& s) { ::setenv("CUDA_LAUNCH_BLOCKING", "1", 1); s.cuda.cuInit(0); }},
    {"cuMemFree_v2: called after a sticky fault",
     [](Scene& s) { s.Launch("fake_fault"); s.cuda.cuCtxSynchronize(); s.cuda.cuMemFree(s.memory); }},
    {"leaked 1 of: memory.*module.*stream.*event",
     [](Scene& s) { s.cuda.cuDevicePrimaryCtxRelease(0); }},
    {"the size is 0", [](Scene& s) { s.cuda.cuMemAlloc(&s.memory, 0); }},
    {"outside every allocation",
     [](Scene& s) { s.cuda.cuMemcpyHtoD(s.memory + 1, s.cubin.data(), 64); }},
    {"not the start of an allocation",
     [](Scene& s) { s.cuda.cuMemFree(s.memory); s.cuda.cuMemFree(s.memory); }},
    {"not a live event", [](Scene& s) { s.cuda.cuEventDestroy(s.event); s.Record(0); }},
    {"cuMemAlloc: an old version", [](Scene& s) { s.cuda.library.Get<int()>("cuMemAlloc")(); }},
    {"the grid is empty", [](Scene& s) { s.config.gridDimY = 0; s.Launch("k"); }},
    {"the block is empty or too large", [](Scene& s) { s.config.blockDimX = 1025; s.Launch("k"); }},
    {"more shared memory than was reserved",
     [](Scene& s) { s.config.sharedMemBytes = 49153; s.Launch("k"); }},
    {"the cluster does not divide the grid", [](Scene& s) { s.Launch("pairs"); }},
    {"the cluster is too large", [](Scene& s) { s.config.gridDimX = 16; s.Launch("sixteen"); }},
    {"the arguments are missing", [](Scene& s) { s.Launch("gpubench_block_stream"); }},
    {"the default stream cannot be captured", [](Scene& s) { s.stream = nullptr; s.Capture(); }},
    {"uses the default stream during a capture", [](Scene& s) { s.Capture(); s.Launch("k"); }},
    {"not allowed during a capture", [](Scene& s) { s.Capture(); s.cuda.cuCtxSynchronize(); }},
    {"EXTERNAL is only for a capture", [](Scene& s) { s.Record(CU_EVENT_RECORD_EXTERNAL); }},
    {"the event was not recorded", [](Scene& s) { s.Capture(); s.Record(0); s.Read(); }},
});
// clang-format on

TEST(FakeDriverDeathTest, EachMisuseIsAViolation) {
  const Compiled compiled = CompileWithNvrtc(FindToolkit(), R"(extern "C" {
      __global__ void k() {}
      __global__ void fake_fault() {}
      __global__ void __cluster_dims__(2, 1, 1) pairs() {}
      __global__ void __cluster_dims__(16, 1, 1) sixteen() {}
      __global__ void gpubench_block_stream(void*, long, unsigned) {}
      })",
                                             "sm_90", {}, {});
  ASSERT_NE(compiled.cubin, "") << compiled.log;
  for (const Rule& rule : kRules) {
    ExpectStderr(fmt::format("^fake CUDA: violation: [^\n]*{}", rule.violation), [&] {
      UseFake();
      Scene scene(compiled.cubin);
      rule.misuse(scene);
      // Before the context is released, which would report the scene as a leak.
      std::_Exit(0);
    });
  }
}

TEST(FakeDriverDeathTest, TheDeviceReleasesAllThatItOpened) {
  ExpectStderr("^$", [] {
    UseFake();
    Open("cuda:0")->Probe(false);
  });
}

}  // namespace
}  // namespace gpubench::worker::cuda
