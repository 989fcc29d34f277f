#include "server/pool/sandbox.h"

#include <future>
#include <thread>

#include "server/pool/builders.h"
#include "tests/support.h"

namespace gpubench::pool {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

Sandbox SandboxOn(const std::string& host) {
  return {{.memory_bytes = 1 << 30, .processes = 100, .disk_bytes = 1 << 30},
          GPUBENCH_BIN_DIR "/gpubench-worker",
          Parse<wire::DescribeReply>(host)};
}

TEST(Sandbox, HasTheFileOfItsOwnGpuAndNoOther) {
  const Sandbox sandbox = SandboxOn(R"(device_files { key: "cuda:0" value: "/dev/nvidia5" }
                                       device_files { key: "cuda:1" value: "/dev/nvidia0" })");
  const auto argv = sandbox.CommandFor({Parse<v1::Device>("id: 'cuda:0' uuid: 'GPU-a'")});
  EXPECT_THAT(argv, Contains("/dev/nvidia5"));
  EXPECT_THAT(argv, Not(Contains("/dev/nvidia0")));
  EXPECT_THAT(sandbox.CommandFor({}), Not(Contains(HasSubstr("/dev/nvidia"))));
  EXPECT_THAT(ErrorOf([&] { sandbox.CommandFor({Parse<v1::Device>("id: 'cuda:2'")}); }),
              HasSubstr("MIG"));
}

TEST(Sandbox, APauseReachesABuildThatHasLeftItsProcessGroup) {
  const Sandbox sandbox = SandboxOn("");
  if (const std::string error = ErrorOf([&] { sandbox({}); }); error != "(no error)")
    GTEST_SKIP() << error;
  const TempDir folder;
  const std::filesystem::path beats = folder.path() / "work/beats";
  WriteFile(beats, "");
  Call call{.request = Parse<wire::Request>(fmt::format(
                R"(command {{ folder: "{}" result: "-" commands {{ words: ["setsid", "sh", "-c",
                   "while [ ! -e done ]; do echo >>beats; sleep 0.01; done"] }} }})",
                folder.path().string()))};
  Builders builders(sandbox);
  auto build = std::async([&] { return builders.Ask(call, {}); });
  const auto beats_in_a_while = [&] {
    const std::uintmax_t before = std::filesystem::file_size(beats);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return std::filesystem::file_size(beats) - before;
  };
  const auto await_beating = [&](bool beating) {
    int tries = 50;
    while ((beats_in_a_while() > 0) != beating && --tries > 0) {
    }
    EXPECT_GT(tries, 0);
  };
  await_beating(true);
  {
    const Builders::Pause pause(builders, {});
    await_beating(false);
  }
  await_beating(true);
  WriteFile(folder.path() / "work/done", "");
  EXPECT_TRUE(build.get().ok());
}

}  // namespace
}  // namespace gpubench::pool
