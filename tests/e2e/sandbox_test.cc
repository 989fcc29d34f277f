// What a user's code can and cannot reach on a shared daemon. It is aimed only at the test's own
// files and daemon.
#include <cstdlib>

#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Sandbox : public Lab {
 protected:
  void SetUp() override {
    if (!CanSandbox()) GTEST_SKIP() << "bubblewrap does not work on this machine.";
  }

  // Makes a suite of one command, which is this script and then a result.
  void WriteScript(const std::string& script) {
    WriteFile(work() / "try.sh", script + "\nprintf 'name,value,unit\\ndone,1,ms\\n' >r.csv\n");
    WriteFile(work() / "gpubench.toml", R"(
        [kernel.try.variant.it]
        kind = "command"
        run = ["bash", "try.sh"]
        result = "r.csv")");
  }

  v1::CaseResult Try(const std::string& script) {
    WriteScript(script);
    Client("run");
    return Results("show --logs").results().at(0);
  }

  // Makes the sum suite's function do this too.
  v1::CaseResult TryInKernel(const std::string& statements) {
    Use("sum");
    Edit("sum.cc", "#include <numeric>",
         "#include <signal.h>\n#include <stdlib.h>\n#include <string.h>\n#include "
         "<unistd.h>\n#include <numeric>");
    Edit("sum.cc", "*cost = price;", "*cost = price;" + statements);
    return Results("run --check-only --axis n=10").results().at(0);
  }
};

// Those that a daemon with this folder has started, other than the ones inside a sandbox, which
// their bwrap outlives.
int CountProcesses(const fs::path& folder) {
  return std::ranges::count_if(fs::directory_iterator("/proc"), [&](const fs::path& process) {
    try {
      return ReadFile(process / "environ").find("LOCK_DIR=" + folder.string()) != std::string::npos;
    } catch (const Error&) {
      return false;
    }
  });
}

constexpr const char* kLookAround = R"sh(
    for path in {0}/data/gpubench.db {0}/data/gpubench.sock {0}/data/builds {0}/work/try.sh /etc/passwd; do
      [[ ! -e $path ]] || echo "sees $path"
    done
    echo "trees: $(ls {0}/data/trees | wc -l)"
    echo "dependency: $(cat {0}/shown/header.h)"
    touch {0}/shown/new 2>/dev/null && echo "writes a dependency"
    echo "variables: $HIDDEN $(cat /proc/[0-9]*/environ 2>/dev/null | grep -ac HIDDEN) $FAKE_CUDA_PASSED"
    (exec 3<>/dev/tcp/127.0.0.1/{1}) 2>/dev/null && echo "reaches the daemon"
    grep CapEff /proc/self/status)sh";

TEST_F(Sandbox, ACommandHasOnlyItsOwnFolderTheToolchainAndTheDependencies) {
  WriteFile(shown() / "header.h", "cutlass");
  const Words environment = {"CUDA_VISIBLE_DEVICES=", "HIDDEN=key", "FAKE_CUDA_PASSED=passed"};
  const auto look = [&] {
    return Try(fmt::format(kLookAround, folder().string(),
                           address().substr(address().find(':') + 1)))
        .log();
  };
  Start(environment);
  ASSERT_EQ(Client("run copy -s builtin --variant naive --check-only").exit.code, 0);
  fs::create_directories(data() / "trees/another");
  EXPECT_EQ(look(),
            "trees: 1\ndependency: cutlass\nvariables:  0 passed\nCapEff:\t0000000000000000\n");

  // The same script does see all that without the sandbox.
  Terminate();
  NoSandbox();
  Start(environment);
  EXPECT_THAT(look(), AllOf(HasSubstr("sees " + (data() / "gpubench.db").string()),
                            HasSubstr("trees: 2"), HasSubstr("writes a dependency"),
                            HasSubstr("variables: key"), HasSubstr("reaches the daemon")));
}

TEST_F(Sandbox, ACompilerCannotQuoteTheDaemonsFiles) {
  Start();
  WriteFile(data() / "secret.h", "#error the secret words\n");
  Use("sum");
  Edit("sum.cc", "<numeric>", fmt::format("\"{}/secret.h\"", data().string()));
  EXPECT_THAT(Results("run --check-only --axis n=10").results(0).message(),
              AllOf(HasSubstr("No such file"), Not(HasSubstr("secret words"))));
}

TEST_F(Sandbox, MemoryIsCappedForAllProcessesTogether) {
  Configure("limits.memory = '400MiB'");
  Start();
  const v1::CaseResult result = TryInKernel(R"(
      fork(), fork();
      static void* volatile block = malloc(150 << 20);
      memset(block, 1, 150 << 20);
      pause();)");
  EXPECT_EQ(result.status(), v1::CASE_STATUS_CRASHED);
  EXPECT_THAT(result.message(), HasSubstr("more than the 400 MiB of memory"));
}

TEST_F(Sandbox, ProcessesAreCapped) {
  Configure("limits.processes = 20");
  Start();
  EXPECT_THAT(Try("for i in {1..30}; do sleep 20 & done; wait").message(),
              HasSubstr("more than the 20 processes"));
  EXPECT_EQ(CountProcesses(folder()), 1);
}

TEST_F(Sandbox, DiskIsCappedWhereverItCanWrite) {
  Configure("limits.disk = '8MiB'");
  Start();
  EXPECT_EQ(Try(R"(for folder in / /dev /dev/shm /tmp; do
                     for i in 1 2 3; do head -c 3M /dev/zero >$folder/$i || continue 2; done
                     echo "no limit in $folder"
                   done 2>/dev/null; echo tried)")
                .log(),
            "tried\n");
  EXPECT_THAT(Try("for i in {1..5}; do head -c 3M /dev/zero >$i; done; sleep 50").message(),
              HasSubstr("more than the 8 MiB of files"));
  EXPECT_EQ(Try("[[ ! -e 1 ]] || exit 1").status(), v1::CASE_STATUS_OK);
}

TEST_F(Sandbox, ALogIsCapped) {
  Start();
  EXPECT_LE(Try("yes | head -c 20M").log().size(), 64 << 10);
}

TEST_F(Sandbox, ACrashKeepsItsSignal) {
  Start();
  EXPECT_THAT(TryInKernel("raise(SIGSEGV);").message(), HasSubstr("Segmentation fault"));
}

TEST_F(Sandbox, NothingOutlivesAKilledDaemonThoughItLeftItsGroupAndSignalledItsInit) {
  Start();
  WriteScript(
      R"(kill -STOP 1; kill -KILL 1; setsid sleep 100 & kill -STOP $PPID; touch ready; wait)");
  ASSERT_EQ(Client("run --detach").exit.code, 0);
  Await([&] {
    return fs::exists(data() / "trees") &&
           std::ranges::any_of(fs::directory_iterator(data() / "trees"), [](const fs::path& tree) {
             return fs::exists(tree / "work/ready");
           });
  });
  EXPECT_GT(CountProcesses(folder()), 1);
  Kill();
  Await([&] { return CountProcesses(folder()) == 0; });
}

TEST_F(Sandbox, AReplyThatAKernelForgesFailsOnlyThatCase) {
  Start();
  // A LoadReply, where a CheckReply is due, on each descriptor that could be the worker's pipe.
  const v1::CaseResult result = TryInKernel(
      R"(for (int fd = 3; fd < 8; ++fd) (void)!write(fd, "\2\0\0\0\x32\0", 6); pause();)");
  EXPECT_EQ(result.status(), v1::CASE_STATUS_CRASHED);
  EXPECT_EQ(Client("status").exit.code, 0);
}

TEST_F(Sandbox, ADependencyMayNotHoldTheDaemonsData) {
  WriteFile(folder() / "wide.toml", "sandbox.dependencies = ['.']");
  const Captured daemon = Capture({.argv = {kDaemon, "--data", data(), "--listen", "127.0.0.1:0",
                                            "--config", folder() / "wide.toml"}});
  EXPECT_EQ(daemon.exit.code, 2);
  EXPECT_THAT(daemon.err, HasSubstr("would so show " + data().string()));
}

TEST_F(Lab, WithoutAWorkingSandboxTheDaemonStartsOnlyIfToldSo) {
  WriteFile(folder() / "bin/bwrap",
            "#!/bin/sh\necho No permission to make a namespace >&2; exit 1");
  fs::permissions(folder() / "bin/bwrap", fs::perms::owner_all);
  Command command{
      .argv = {kDaemon, "--data", data(), "--listen", "127.0.0.1:0", "--idle-exit", "1ms"},
      .environment = {fmt::format("PATH={}/bin:{}", folder().string(), std::getenv("PATH"))}};
  const Captured refused = Capture(command);
  EXPECT_EQ(refused.exit.code, 3);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("No permission"), HasSubstr("--insecure-no-sandbox")));
  command.argv.emplace_back("--insecure-no-sandbox");
  EXPECT_EQ(Capture(command).exit.code, 0);
}

}  // namespace
}  // namespace gpubench::e2e
