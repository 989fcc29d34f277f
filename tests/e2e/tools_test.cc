// `run --sanitize` and `profile`, with scripts in place of NVIDIA's tools, which need a GPU.
#include "tests/e2e/fake_gpu.h"
#include "tests/e2e/stand_in_tools.h"

namespace gpubench::e2e {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Tools : public FakeGpu {
 protected:
  void StartWithTools(const std::string& setting = "FLAWED=") {
    StartWith(StandInTools(folder(), setting));
  }

  std::string ToolLog() const { return ReadFile(folder() / "tool.log"); }

  // What the stand-in reports of a case that launches this kernel of fill.cu.
  static std::string ReportOf(const std::string& kernel) {
    return fmt::format("_Z9{}Pf\n", kernel) + std::string(5'000'000, '\0');
  }
};

TEST_F(Tools, AFindingFailsOnlyTheCaseThatHasIt) {
  StartWithTools("FLAWED=fill_48us");
  const std::string line = "run --sanitizer racecheck --variant plain,tuned --axis n=64";
  const v1::GetRunResponse run = Results(line);
  EXPECT_THAT(Statuses(run), ElementsAre("fill/plain/n=64 ok", "fill/tuned/n=64 wrong_result"));
  EXPECT_THAT(run.results(1).message(),
              AllOf(HasSubstr("under racecheck"), EndsWith("\nInvalid read\n    at fill_48us")));
  EXPECT_EQ(run.run().config().size(), v1::SIZE_SMALL);
  EXPECT_THAT(Client("show --logs").out, HasSubstr("A second finding"));
  // Neither poison nor guard bands, which would hide reads from the tool.
  EXPECT_THAT(ToolLog(), AllOf(HasSubstr("--tool=racecheck"), Not(HasSubstr("gpubench_fill"))));
}

TEST_F(Tools, ACrashKeepsItsStatusAndGainsTheFinding) {
  Edit("gpubench.toml", R"(faults = { entry = "fake_fault" })",
       R"(faults = { launches = [{ entry = "fill_50us" }, { entry = "fake_fault" }] })");
  StartWithTools("FLAWED=fill_50us");
  const v1::GetRunResponse run = Results("run --sanitize --variant faults,tuned --axis n=64");
  EXPECT_THAT(Statuses(run), ElementsAre("fill/faults/n=64 crashed", "fill/tuned/n=64 ok"));
  EXPECT_THAT(run.results(0).message(),
              AllOf(HasSubstr("illegal address"), HasSubstr("at fill_50us")));
}

TEST_F(Tools, AToolThatDoesNotWorkFailsTheRunAndJudgesNoCase) {
  StartWithTools("TOOL_REFUSES=No access to this GPU");
  for (const char* line : {"run --sanitize --variant tuned", "profile fill/tuned/n=64"}) {
    const Captured client = Client(line);
    EXPECT_EQ(client.exit.code, 3) << line;
    EXPECT_THAT(client.out + client.err, HasSubstr("No access to this GPU"));
    EXPECT_THAT(Statuses(Results("show")), ElementsAre());
  }
}

TEST_F(Tools, BothSidesProfilesComeBackWhole) {
  StartWithTools();
  ASSERT_TRUE(Client("run --variant tuned --axis n=96 --max-time 10ms").exit.ok());
  Edit("gpubench.toml", "fill_48us", "fill_50us");
  const Captured client = Client("profile fill/tuned/n=96 --against latest -o slow.ncu-rep");
  ASSERT_TRUE(client.exit.ok()) << client.err;
  EXPECT_EQ(
      client.out,
      "fill/tuned/n=96\n_Z9fill_50usPf\n\nThe baseline's fill/tuned/n=96\n_Z9fill_48usPf\n\n");
  EXPECT_TRUE(ReadFile(work() / "slow.ncu-rep") == ReportOf("fill_50us"));
  EXPECT_TRUE(ReadFile(work() / "slow.baseline.ncu-rep") == ReportOf("fill_48us"));
  EXPECT_THAT(ToolLog(),
              AllOf(HasSubstr("--clock-control=none"), HasSubstr("--cache-control=all")));
}

TEST_F(Tools, AWrongCaseGetsNoProfile) {
  StartWithTools();
  const Captured client = Client("profile fill/wrong/n=64");
  EXPECT_EQ(client.exit.code, 1);
  EXPECT_THAT(client.err, HasSubstr("fill/wrong/n=64 has no profile: wrong_result. y[0] is"));
  EXPECT_FALSE(fs::exists(work() / "profile.ncu-rep"));
}

TEST_F(Tools, WrongInputStoresNoRun) {
  StartWithTools();
  const std::map<std::string, std::string> refusals = {
      {"profile fill/tuned", "4 fit. Name one in full, such as:\n  fill/tuned/n=128\n"},
      {"profile fill/tuned/n", "is not KERNEL/VARIANT/AXIS=VALUE"},
      {"profile fill/tuned/m=64", "axis"},
      {"profile fill/tuned/n=64 -o absent/p.ncu-rep", "Cannot write"},
      {"profile fill/tuned/n=64 --device cpu", "Nsight Compute needs a GPU"},
      {"run --sanitize --device cpu", "compute-sanitizer needs a GPU"},
      {"run --sanitizer valgrind", "Choose memcheck"}};
  for (const auto& [line, words] : refusals) {
    const Captured client = Client(line);
    EXPECT_EQ(client.exit.code, 2) << line;
    EXPECT_THAT(client.err, HasSubstr(words));
  }
  EXPECT_EQ(Client("show").exit.code, 2);
}

}  // namespace
}  // namespace gpubench::e2e
