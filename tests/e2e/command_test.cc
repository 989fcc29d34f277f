// The `command` kind: programs that build and time themselves.
#include <set>

#include "proto/common/words.h"
#include "tests/e2e/fake_gpu.h"
#include "tests/e2e/posts.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kScriptSuite = R"(
[kernel.k]
kind = "command"
run = ["./bench.sh"]
unit = "ms"
)";

class Commands : public Posts {
 protected:
  // A suite whose program is this shell script, which has printed a table's header.
  void Script(const std::string& script, const std::string& keys = "") {
    WriteFile(work() / "gpubench.toml", kScriptSuite + keys);
    WriteFile(work() / "bench.sh", "#!/bin/sh\necho name,value\n" + script);
  }
};

// For scripts that leave traces outside their own folders.
class LooseCommands : public Commands {
 protected:
  LooseCommands() { NoSandbox(); }
};

TEST_F(Commands, AGoogleBenchmarkProjectIsBuiltIncrementallyAndPaired) {
  Use("command");
  Commit();
  const v1::GetRunResponse first = Results("run");
  EXPECT_THAT(Statuses(first), ElementsAre("ops/release/Edited/iterations:1/manual_time ok",
                                           "ops/release/Steady/iterations:1/manual_time ok"));
  EXPECT_EQ(first.run().progress().total(), 2);
  EXPECT_THAT(Client("show --logs").out, HasSubstr("ops.cc.o"));

  Edit("cost.cc", "1.00", "1.02");
  const v1::DiffRunsResponse diff = Diff("run --against git:HEAD");
  EXPECT_THAT(Verdicts(diff), ElementsAre("ops/release/Edited/iterations:1/manual_time regressed",
                                          "ops/release/Steady/iterations:1/manual_time unchanged"));
  const v1::MetricDiff time = Named(diff.cases(0).metrics(), "time");
  EXPECT_EQ(time.evidence(), v1::EVIDENCE_PAIRED);
  EXPECT_NEAR(time.change(), 0.02, 1e-9);
  EXPECT_THAT(Client("show --logs").out, AllOf(HasSubstr("cost.cc.o"), Not(HasSubstr("ops.cc.o"))));

  Edit("cost.cc", "1.02", "1.02 +");
  const v1::DiffRunsResponse broken = Diff("run --against git:HEAD");
  EXPECT_THAT(Verdicts(broken), ElementsAre("ops/release broken"));
  EXPECT_THAT(broken.cases(0).message(), HasSubstr("cost.cc:1"));
}

TEST_F(LooseCommands, TheSidesAlternateInBothOrdersAndTheirCasesMayDiffer) {
  const std::string turns = (folder() / "turns").string();
  Script("printf b >>" + turns + "; echo both,1; echo old,1");
  Commit();
  Script("printf c >>" + turns + "; echo both,1; echo new,1");
  EXPECT_THAT(
      Verdicts(Diff("run --against git:HEAD")),
      ElementsAre("k/default/old removed", "k/default/both unchanged", "k/default/new added"));
  const std::string order = ReadFile(turns);
  std::set<std::string> rounds;
  for (std::size_t i = 0; i < order.size(); i += 2) rounds.insert(order.substr(i, 2));
  EXPECT_EQ(order.size(), 20);
  EXPECT_THAT(rounds, ElementsAre("bc", "cb"));
}

TEST_F(Commands, AProgramThatFailsIsOneFailedCase) {
  const std::vector<std::array<std::string, 3>> failures = {
      {"echo a,1; echo lost >&2; exit 3", "", "crashed `./bench.sh` ended with exit code 3.\nlost"},
      {"sleep 600", "timeout = '200ms'", "timed_out It did not finish"},
      {"echo a,1; echo b,2,3,4", "", "crashed Its stdout: line 3"},
      {"printf 'name,value\\na,1' >out", "result = 'out'", "ok "},
      // The file of the run before is not taken for this one's.
      {"true", "result = 'out'", "crashed It wrote no out"},
      {"true", "build = ['no-such-program']", "compile_error"}};
  for (const auto& [script, keys, outcome] : failures) {
    Script(script, keys);
    const v1::CaseResult result = Results("run").results().at(0);
    EXPECT_THAT(Word(result.status()) + " " + result.message(), testing::StartsWith(outcome));
  }
}

TEST_F(Commands, ABaselineThatFailedMakesEveryCaseFixed) {
  Script("exit 1");
  Commit();
  Script("echo a,1; echo b,1");
  const v1::DiffRunsResponse diff = Diff("run --against git:HEAD");
  EXPECT_THAT(Verdicts(diff), ElementsAre("k/default/a fixed", "k/default/b fixed"));
  EXPECT_TRUE(diff.summary().gate().passed());
}

TEST_F(Commands, ATreeLosesDeletedSourcesAndAllThatAKilledBuildLeft) {
  Script("for file in *; do echo $file,1; done",
         "build = ['sh', 'build.sh']\ncompile_timeout = '2s'");
  WriteFile(work() / "build.sh", "touch made");
  WriteFile(work() / "gone", "");
  EXPECT_THAT(Statuses(Results("run")), Contains("k/default/gone ok"));
  std::filesystem::remove(work() / "gone");
  WriteFile(work() / "build.sh", "");
  EXPECT_THAT(Statuses(Results("run")),
              AllOf(Contains("k/default/made ok"), Not(Contains("k/default/gone ok"))));
  WriteFile(work() / "build.sh", "sleep 600");
  EXPECT_THAT(Statuses(Results("run")), ElementsAre("k/default timed_out"));
  WriteFile(work() / "build.sh", "");
  EXPECT_THAT(Statuses(Results("run")),
              AllOf(Contains("k/default/bench.sh ok"), Not(Contains("k/default/made ok"))));
}

TEST_F(LooseCommands, ARunGoesOnAfterAKillWithTheProgramsThatItLacks) {
  const std::string flag = (folder() / "waiting").string();
  Script(fmt::format(
             "[ $N = 1 ] || [ -e {0} ] || {{ touch {0}; sleep 600; }}; echo a,$N; echo b,$N", flag),
         "axes.n = [1, 2]\nenv.N = '{n}'");
  Do("run --detach");
  Await([&] { return std::filesystem::exists(flag); });
  Kill();
  Start();
  const v1::GetRunResponse run = Results("watch");
  EXPECT_THAT(Statuses(run), ElementsAre("k/default/n=1/a ok", "k/default/n=1/b ok",
                                         "k/default/n=2/a ok", "k/default/n=2/b ok"));
  EXPECT_EQ(run.run().progress().total(), 4);
}

TEST_F(Commands, KeysThatWouldBeIgnoredAreRefused) {
  const std::map<std::string, std::string> refusals = {
      {"reference = 'default'", "has no effect"},
      {"build = 'make -j8'", "no shell reads this"},
      {"result = '../out'", "under the suite's root"},
      {"env.CUDA_VISIBLE_DEVICES = '1'", "the daemon sets this"},
      {"env.N = '{n}'", R"(unknown name "n")"},
      {"variant.v.kind = 'host'", R"(goes with kind = "command")"}};
  for (const auto& [keys, cause] : refusals) {
    Script("", keys);
    EXPECT_THAT(Client("run").err, HasSubstr(cause));
  }
}

TEST_F(FakeGpu, ACommandSeesOnlyTheGpuThatItHasLeased) {
  StartWith({"FAKE_CUDA_DEVICES=2"});
  WriteFile(work() / "gpubench.toml", kScriptSuite);
  WriteFile(work() / "bench.sh", "#!/bin/sh\necho name,value; echo gpu$CUDA_VISIBLE_DEVICES,1");
  EXPECT_THAT(Statuses(Results("run --device cuda:1")), ElementsAre("k/default/gpu1 ok"));
  EXPECT_THAT(Statuses(Results("run --device cpu")), ElementsAre("k/default/gpu ok"));
}

TEST_F(LooseCommands, ABaselineThatFailsLateHidesNoSlowdown) {
  const std::string turns = (folder() / "turns").string();
  Script(fmt::format("echo >>{0}; [ $(wc -l <{0}) -lt 4 ] || exit 1; echo a,1", turns));
  Commit();
  Script("echo a,30");
  const v1::DiffRunsResponse diff = Diff("run --against git:HEAD");
  EXPECT_THAT(Verdicts(diff), ElementsAre("k/default/a regressed"));
  EXPECT_THAT(diff.cases(0).warnings(0).message(), HasSubstr("failed in round 4"));
}

}  // namespace
}  // namespace gpubench::e2e
