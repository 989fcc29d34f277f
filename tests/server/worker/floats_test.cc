#include "tests/server/worker/rig.h"

namespace gpubench::worker {
namespace {

TEST(CpuFloats, NarrowTypesAgreeWithTheToolkit) {
  const std::filesystem::path toolkit = GPUBENCH_TOOLKIT_INCLUDE;
  if (toolkit.empty()) GTEST_SKIP() << "There is no CUDA Toolkit.";
  Rig rig;
  std::string load = "buffers {type: TYPE_U32 count: 2621440 role: ROLE_OUT} ";
  // A build for a GPU has the toolkit's headers, and this one calls nothing of CUDA's.
  for (const std::string options : {"arch: 'sm_90' options: '-DWITH_TOOLKIT'", ""}) {
    rig.Use("conversions.cxx", {"tabulate"}, "kind: KIND_HOST " + options);
    load += rig.Program("tabulate", "arguments {buffer: 0}", "buffers: 0");
  }
  rig.Load(load);
  EXPECT_EQ(rig.Check("program: 0 poison: 90 keep: 0").buffers(0).reduction().poisoned(), 0);
  const wire::BufferReport ours = rig.Check("program: 1 compare {buffer: 0}").buffers(0);
  EXPECT_FALSE(ours.has_wrong()) << ours.DebugString();
}

}  // namespace
}  // namespace gpubench::worker
