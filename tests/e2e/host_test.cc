// What the host does around a daemon: upgrades, shutdowns, other daemons, odd folders.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

void WriteScript(const fs::path& path, const std::string& text) {
  WriteFile(path, "#!/bin/sh\n" + text);
  fs::permissions(path, fs::perms::owner_all);
}

bool IsLocked(const fs::path& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return fd && ::flock(fd.get(), LOCK_EX | LOCK_NB) != 0;
}

// These tests reach into builds and workers.
class Host : public Lab {
 protected:
  Host() { NoSandbox(); }
};

TEST_F(Host, BothSidesAreBuiltByACompilerThatWasUpgradedUnderTheDaemon) {
  const std::string path = std::getenv("PATH");
  const auto install = [&](int version) {
    WriteScript(folder() / "bin/g++", fmt::format(R"(
        case $1 in --version | -dumpfullversion) echo {0}; exit;; esac
        PATH='{1}' exec g++ -DPRICE={0} "$@")",
                                                  version, path));
  };
  install(100);
  Start({fmt::format("PATH={}/bin:{}", folder().string(), path), "CUDA_VISIBLE_DEVICES="});
  Use("sum");
  Edit("sum.cc", "= 100", "= PRICE");
  ASSERT_EQ(Client("run --check-only --axis n=10").exit.code, 0);

  install(200);
  Edit("sum.cc", "PRICE;", "PRICE;  // Only a comment.");
  const v1::DiffRunsResponse diff = Diff("run --check-only --axis n=10 --against 1");
  EXPECT_EQ(Named(diff.cases(0).metrics(), "cost").baseline(), 200);
  EXPECT_EQ(Named(diff.cases(0).metrics(), "cost").current(), 200);
}

TEST_F(Host, ACaseSkippedForWantOfNvccIsBuiltOnceThereIsOne) {
  const fs::path installed = "/usr/local/cuda/lib64";
  if (!fs::exists(kFakeDriver) || !fs::exists(installed)) GTEST_SKIP() << "No CUDA Toolkit.";
  const fs::path toolkit = folder() / "toolkit";
  fs::create_directory(toolkit);
  fs::create_directory_symlink(installed, toolkit / "lib64");
  Start({"CUDA_HOME=" + toolkit.string(), "CUDA_VISIBLE_DEVICES="});
  Use("sum");
  fs::rename(work() / "sum.cc", work() / "sum.cu");
  Edit("gpubench.toml", "sum.cc", "sum.cu");
  const std::string build = "run --build-only --arch sm_90 --axis n=10";
  EXPECT_THAT(Statuses(Results(build)), ElementsAre("sum/loop/n=10 skipped"));
  WriteScript(toolkit / "bin/nvcc", "echo The new nvcc speaks.; exit 1");
  EXPECT_THAT(Results(build).results(0).message(), HasSubstr("The new nvcc speaks."));
}

TEST_F(Host, AShutdownThatSignalsWorkersTooCrashesNoCase) {
  Start();
  Use("sum");
  const fs::path pids = folder() / "pids";
  Edit("sum.cc", "#include <numeric>",
       "#include <stdio.h>\n#include <unistd.h>\n#include <numeric>");
  // Only the first worker to get here names its supervisor and itself, and waits.
  Edit("sum.cc", "*cost = price;",
       fmt::format(R"(*cost = price;
      if (FILE* file = fopen("{}", "wx")) {{
        fprintf(file, "%d %d\n", getppid(), getpid());
        fclose(file);
        pause();
      }})",
                   pids.string()));
  ASSERT_EQ(Client("run --check-only --axis n=10 --detach").exit.code, 0);
  Await([&] { return fs::exists(pids) && ReadFile(pids).ends_with('\n'); });
  std::istringstream processes(ReadFile(pids));
  Signal(SIGTERM);
  for (pid_t pid = 0; processes >> pid;) ::kill(pid, SIGTERM);
  Await([&] { return !IsLocked(data() / "lock"); });

  Start();
  EXPECT_THAT(Statuses(Results("watch 1")), ElementsAre("sum/loop/n=10 ok"));
}

TEST_F(Host, AGpuStaysLockedWhileAWorkerWaitsOnItForTheNextGroup) {
  if (!fs::exists(kFakeDriver)) GTEST_SKIP() << "No CUDA Toolkit.";
  Start({"LD_LIBRARY_PATH=" + std::string(kFakeDriver), "CUDA_VISIBLE_DEVICES=0"});
  Use("gpu");
  // The second kernel's build waits for ever, on a pipe that nobody writes.
  const fs::path pipe = folder() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  WriteFile(work() / "stuck.cc", fmt::format("#include \"{}\"\n", pipe.string()));
  WriteFile(work() / "gpubench.toml", ReadFile(work() / "gpubench.toml") + R"(
      [kernel.stuck]
      kind = "host"
      source = "stuck.cc"
      axes = { n = [64] }
      args = [{ name = "y", type = "f32", shape = ["n"], role = "out" }]
      variant.plain = { entry = "stuck" })");
  ASSERT_EQ(Client("run --variant plain --axis n=64 --max-time 10ms --detach").exit.code, 0);
  Await([&] {
    return Results("show 1").run().progress().activity() == "building stuck/n=64 (1 of 2 built)";
  });
  const auto is_held_lock = [](const fs::path& path) {
    return path.extension() == ".lock" && IsLocked(path);
  };
  EXPECT_TRUE(std::ranges::any_of(fs::directory_iterator(folder()), is_held_lock));
  ASSERT_EQ(Client("cancel 1").exit.code, 0);
  EXPECT_FALSE(std::ranges::any_of(fs::directory_iterator(folder()), is_held_lock));
}

TEST_F(Host, ASocketsPathMayHaveWhatMeansSomethingInAUri) {
  const fs::path odd = folder() / "a b#%41?";
  const Child daemon({.argv = {kDaemon, "--data", odd}, .environment = {"CUDA_VISIBLE_DEVICES="}});
  Await([&] { return fs::exists(odd / "gpubench.sock"); });
  const Captured client = Capture({.argv = {GPUBENCH_BIN_DIR "/gpubench", "status", "--server",
                                            "unix:" + (odd / "gpubench.sock").string()}});
  EXPECT_EQ(client.exit.code, 0) << client.err;
}

}  // namespace
}  // namespace gpubench::e2e
