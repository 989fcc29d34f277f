// The `python` kind: which interpreter runs it, for how long, and what that can reach.
#include <sstream>

#include "tests/e2e/python.h"

namespace gpubench::e2e {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;

class PythonHosts : public Python {
 protected:
  // A virtual environment that has the module `marker`, whose function `f` returns its name.
  fs::path NewEnvironment(const std::string& name) {
    fs::path prefix = folder() / name;
    Capture(
        {.argv = {kSystemPython, "-m", "venv", "--without-pip", "--system-site-packages", prefix}});
    const fs::path lib = *fs::directory_iterator(prefix / "lib");
    WriteFile(lib / "site-packages/marker.py", fmt::format("def f(): return {:?}\n", name));
    return prefix;
  }

  std::string Log(const std::string& token) {
    As(token, "run --check-only");
    return Results("show --logs " + std::to_string(++runs_)).results().at(0).log();
  }

 private:
  int runs_ = 0;
};

TEST_F(PythonHosts, ASuiteChoosesAmongTheOperatorsEnvironments) {
  Configure(fmt::format("environments = {{ old = '{}', new = '{}' }}",
                        NewEnvironment("old").string(),
                        (NewEnvironment("new") / "bin/python").string()));
  Write(
      "entry = 'marker:f'\nreference = 'a'\nvariant.a.environment = 'old'\n"
      "variant.b = { environment = '{it}', axes = { it = ['old', 'new'] } }",
      "");
  Start();
  auto outcomes = Outcomes();
  EXPECT_EQ(outcomes["bit=old"], "ok");
  EXPECT_THAT(outcomes["bit=new"], HasSubstr("wrong_result: result[0] is 110, and a has 111"));
  EXPECT_THAT(Client("run --axis it=neu").err,
              AllOf(HasSubstr("gpubench.toml:8"), HasSubstr(R"("neu")"), HasSubstr("new")));
}

TEST_F(PythonHosts, TheDaemonRefusesAnEnvironmentThatDoesNotRun) {
  Configure("environments.nightly = 'shown'");
  EXPECT_THAT([&] { Start(); }, testing::ThrowsMessage<std::runtime_error>(
                                    HasSubstr("environments.nightly: Cannot start")));
}

TEST_F(PythonHosts, ThePrivateDaemonUsesEachCallersOwnPython) {
  Write("entry = 'marker:f'\nenvironment = 'nightly'", "");
  const std::string path = fs::path(kSystemPython).parent_path().string() + ":/usr/bin:/bin";
  SetClientEnvironment({"PATH=" + path});
  EXPECT_THAT(Outcomes()["default"], HasSubstr(GPUBENCH_PYTHON " has no module marker"));
  const fs::path bin = NewEnvironment("mine") / "bin";
  SetClientEnvironment({fmt::format("PATH={}:/usr/bin:/bin", bin.string())});
  const v1::GetRunResponse run = Results("run --check-only");
  EXPECT_THAT(Statuses(run), Contains("k/default ok"));
  EXPECT_THAT(run.run().notices(), Contains(HasSubstr(R"("nightly" is your )" + bin.string())));

  // As an editable install does.
  WriteFile(work() / "src/pkg/__init__.py", "def f(): return 1\n");
  Write("entry = 'pkg:f'", "");
  SetClientEnvironment({"PATH=" + path, "PYTHONPATH=" + (work() / "src").string()});
  EXPECT_THAT(Outcomes()["default"],
              HasSubstr(R"(not from the files of this run. Add include = ["src"])"));
  Edit("gpubench.toml", "[kernel.k]", "include = ['src']\n[kernel.k]");
  EXPECT_THAT(Outcomes()["default"], testing::StartsWith("ok"));

  // Outside the suite's root, it is no harm until two sides are compared.
  WriteFile(work() / "bench/gpubench.toml",
            "[kernel.k]\nkind = 'python'\nframework = 'numpy'\nentry = 'pkg:f'");
  Commit();
  EXPECT_EQ(Client("run -s bench --check-only").exit.code, 0);
  const Captured paired = Client("run -s bench --check-only --against git:HEAD --gate");
  EXPECT_EQ(paired.exit.code, 1);
  EXPECT_THAT(paired.out, HasSubstr("the baseline would run today's code too"));
  Client("stop");
}

TEST_F(PythonHosts, AWorkerOutlivesRoundsAndShapes) {
  NoSandbox();
  Write("entry = 'ops:f'\naxes = { n = [1, 2, 3] }",
        fmt::format("open({:?}, 'a').write('import ')\ndef f(n): return n\n",
                    (folder() / "imports").string()));
  Start();
  EXPECT_THAT(Statuses(Results(std::string("run") + kQuickly)),
              AllOf(testing::SizeIs(3), Each(EndsWith(" ok"))));
  EXPECT_EQ(ReadFile(folder() / "imports"), "import ");
}

TEST_F(PythonHosts, AKilledDaemonLeavesNoWorkerNotEvenOneThatWaitsItsTurn) {
  NoSandbox();
  Write(
      "setup = 'ops:note'\nvariant.a.entry = 'ops:a'\nvariant.b = { entry = 'ops:b', env.B = '' }",
      fmt::format(R"(
import os, time
def note(): open({:?}, "a").write(f"{{os.getpid()}}\n")
def a(): return 1
def b(): time.sleep(1000)
)",
                  (folder() / "pids").string()));
  WriteFile(folder() / "pids", "");
  Start();
  Client("run --detach");
  Await([&] { return std::ranges::count(ReadFile(folder() / "pids"), '\n') == 2; });
  Kill();
  std::istringstream pids(ReadFile(folder() / "pids"));
  for (std::string pid; pids >> pid;) {
    // A zombie has no program.
    Await([&] {
      std::error_code gone;
      return fs::read_symlink("/proc/" + pid + "/exe", gone).empty();
    });
  }
}

TEST_F(PythonHosts, CachesLastFromRunToRunApartForEachUser) {
  Write("entry = 'ops:f'", R"(
import os
cache = os.environ["TRITON_CACHE_DIR"]
os.makedirs(cache, exist_ok=True)
open(f"{cache}/{len(os.listdir(cache))}", "w")
print("runs:", len(os.listdir(cache)), "neighbours:", len(os.listdir(cache + "/../..")))
def f(): return 1
)");
  Start();
  const std::string ada = NewToken("ada", "--role run");
  EXPECT_THAT(Log(token()), HasSubstr("runs: 1"));
  EXPECT_THAT(Log(token()), HasSubstr("runs: 2"));
  EXPECT_THAT(Log(ada), HasSubstr(CanSandbox() ? "runs: 1 neighbours: 1" : "runs: 1"));
}

TEST_F(PythonHosts, TheSandboxHolds) {
  if (!CanSandbox()) GTEST_SKIP() << "bubblewrap does not work on this machine.";
  const fs::path environment = NewEnvironment("listed");
  Configure(fmt::format("environments.default = '{}'", environment.string()));
  Start({"HIDDEN=secret", "CUDA_VISIBLE_DEVICES="});
  Write("entry = 'ops:f'",
        fmt::format(R"(
import marker, os, socket
for path in ["{0}/data/gpubench.db", "{0}/work/ops.py"]:
    if os.path.exists(path): print("sees", path)
if os.access(marker.__file__, os.W_OK): print("writes its environment")
if socket.socket().connect_ex(("127.0.0.1", {1})) == 0: print("reaches the daemon")
print(os.environ.get("HIDDEN", "nothing"), "in", marker.f())
def f(): return 1
)",
                    folder().string(), address().substr(address().find(':') + 1)));
  EXPECT_EQ(Log(token()), "nothing in listed\n");
}

}  // namespace
}  // namespace gpubench::e2e
