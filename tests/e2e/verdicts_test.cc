// Baselines, paired runs and history. An exact signal gives the verdicts, and the clock none.
#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Comparing : public Lab {
 protected:
  void SetUp() override {
    Start();
    Use("sum");
  }

  void SetPrice(int price) {
    Edit("sum.cc", fmt::format("price = {}", std::exchange(price_, price)),
         fmt::format("price = {}", price));
  }

  void Check() { ASSERT_EQ(Client("run --check-only --axis n=10").exit.code, 0); }

  std::int64_t BaselineOf(const std::string& ref) {
    return Diff("diff " + ref).summary().baseline().id();
  }

  int price_ = 100;
};

TEST_F(Comparing, AnUncommittedEditIsMeasuredBesideItsCommit) {
  Commit();
  SetPrice(101);
  Edit("gpubench.toml", "[10, 20, 30]", "[10, 40]");
  EXPECT_EQ(Client("run --against git:HEAD --max-time 10ms --gate").exit.code, 1);
  const v1::DiffRunsResponse diff = Diff("show");
  EXPECT_THAT(Verdicts(diff), ElementsAre("sum/loop/n=10 regressed", "sum/loop/n=20 removed",
                                          "sum/loop/n=30 removed", "sum/loop/n=40 added"));
  // Both sides define `price`, and each reads its own.
  const v1::MetricDiff cost = Named(diff.cases(0).metrics(), "cost");
  EXPECT_EQ(cost.baseline(), 100);
  EXPECT_EQ(cost.current(), 101);
  EXPECT_EQ(cost.evidence(), v1::EVIDENCE_EXACT);
  EXPECT_EQ(Named(diff.cases(0).metrics(), "time").evidence(), v1::EVIDENCE_PAIRED);
}

TEST_F(Comparing, RemeasuringBuildsBothSidesFromStoredSources) {
  ASSERT_EQ(Client("run --axis n=10 --max-time 10ms").exit.code, 0);
  SetPrice(90);
  ASSERT_EQ(Client("run --axis n=10 --max-time 10ms").exit.code, 0);
  std::filesystem::remove(work() / "sum.cc");
  EXPECT_EQ(Named(Diff("diff previous").cases(0).metrics(), "time").evidence(),
            v1::EVIDENCE_SAMPLES);
  const v1::DiffRunsResponse again = Diff("diff previous --remeasure");
  EXPECT_EQ(Named(again.cases(0).metrics(), "time").evidence(), v1::EVIDENCE_PAIRED);
  EXPECT_EQ(Named(again.cases(0).metrics(), "cost").delta(), -10);

  // The repeat takes the place of neither run.
  EXPECT_EQ(BaselineOf("previous --remeasure"), 1);
  v1::GetHistoryResponse response;
  ReadJson("history sum", response);
  EXPECT_EQ(response.history().points_size(), 2);
}

TEST_F(Comparing, SidesThatComputeDifferentThingsGetAWarningUnlessTheirArgsDiffer) {
  Commit();
  Edit("sum.cc", "x + n, 0", "x + n, 1");
  const std::string run = "run --against git:HEAD --check-only --axis n=10";
  const v1::CaseDiff same_args = Diff(run).cases(0);
  EXPECT_EQ(same_args.verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_THAT(Warnings(same_args, v1::Warning::KIND_OUTPUTS_DIFFER), HasSubstr("total[0]"));
  Edit("gpubench.toml", R"(value = "n")", R"(value = "n - 1")");
  EXPECT_THAT(Warnings(Diff(run).cases(0), v1::Warning::KIND_TERMS),
              HasSubstr("was i32 10, and is i32 9 now"));
  Edit("gpubench.toml", R"(value = "n - 1")", R"(value = "n")");
  Edit("gpubench.toml", R"(shape = ["n"])", R"(shape = ["2 * n"])");
  const v1::CaseDiff other_args = Diff(run).cases(0);
  EXPECT_EQ(other_args.verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(Warnings(other_args, v1::Warning::KIND_OUTPUTS_DIFFER), "");
}

TEST_F(Comparing, ABrokenSideIsTheCasesVerdictAndNoError) {
  Commit();
  Edit("sum.cc", "*cost = price;", "__builtin_trap();");
  const std::string run = "run --against git:HEAD --check-only --axis n=10 --gate";
  EXPECT_THAT(Verdicts(Diff(run)), ElementsAre("sum/loop/n=10 broken"));
  Commit();
  EXPECT_THAT(Verdicts(Diff(run)), ElementsAre("sum/loop/n=10 failing"));
  Edit("sum.cc", "__builtin_trap();", "*cost = price;");
  EXPECT_THAT(Verdicts(Diff(run)), ElementsAre("sum/loop/n=10 fixed"));
  EXPECT_EQ(Client("watch --gate").exit.code, 0);
}

TEST_F(Comparing, EveryRefNamesItsRun) {
  const std::string first = Commit();
  Check();
  ASSERT_EQ(Client("baseline set release 1").exit.code, 0);
  Commit();
  Check();
  Git({"branch", "feature"});
  Commit();
  Check();
  Git({"switch", "feature"});
  SetPrice(101);
  Commit();
  Check();
  EXPECT_EQ(BaselineOf("previous"), 3);
  EXPECT_EQ(BaselineOf("release"), 1);
  EXPECT_EQ(BaselineOf("commit:" + first.substr(0, 8)), 1);
  // Not the branch's newest run, which this commit does not descend from.
  EXPECT_EQ(BaselineOf("branch:main"), 2);
  EXPECT_THAT(Diff("diff branch:main").summary().notices(), Contains(HasSubstr("is run 2")));
  EXPECT_EQ(Diff("run --check-only --axis n=10 --against latest").summary().baseline().id(), 4);

  EXPECT_THAT(Client("diff relase").err, HasSubstr(R"(Did you mean "release"?)"));
  EXPECT_EQ(Client("diff branch:other --gate").exit.code, 2);
  EXPECT_EQ(Client("diff branch:other --gate --allow-missing-baseline").exit.code, 0);
}

TEST_F(Comparing, HistoryFindsTheCommitOfAStepAcrossARenaming) {
  std::vector<std::string> commits;
  for (int i = 0; i < 6; ++i) {
    if (i == 3) SetPrice(150);
    if (i == 5) Edit("gpubench.toml", "variant.loop", "variant.plain");
    commits.push_back(Commit());
    Check();
  }
  EXPECT_EQ(Client("diff previous --gate").exit.code, 1);
  ASSERT_EQ(Client("alias set sum/loop sum/plain").exit.code, 0);
  EXPECT_THAT(Verdicts(Diff("diff previous")), ElementsAre("sum/plain/n=10 unchanged"));

  v1::GetHistoryResponse response;
  ReadJson("history sum/plain/n=10 --metric cost", response);
  const v1::History& history = response.history();
  ASSERT_EQ(history.points_size(), 6);
  ASSERT_EQ(history.changes_size(), 1);
  EXPECT_EQ(history.changes(0).change(), 0.5);
  EXPECT_EQ(history.points(history.changes(0).index()).git().commit(), commits[3]);
}

TEST_F(Comparing, TenEarlierRunsOfTheBranchAreHistory) {
  Commit();
  for (int i = 0; i < 12; ++i) ASSERT_EQ(Client("run --axis n=10 --max-time 1ms").exit.code, 0);
  EXPECT_EQ(Named(Diff("diff 10 12").cases(0).metrics(), "time").evidence(), v1::EVIDENCE_SAMPLES);
  EXPECT_EQ(Named(Diff("diff 11 12").cases(0).metrics(), "time").evidence(), v1::EVIDENCE_HISTORY);
}

TEST_F(Comparing, ASideThatStopsWritingASignalDoesNotInheritTheOthers) {
  Edit("gpubench.toml", "\"sum(cost)\"", "\"abs(sum(cost) - 100)\"");
  Commit();
  Edit("sum.cc", "*cost = price;", "");
  const v1::DiffRunsResponse diff = Diff("run --against git:HEAD --axis n=10 --max-time 1ms");
  EXPECT_EQ(Named(diff.cases(0).metrics(), "cost").evidence(), v1::EVIDENCE_EXACT);
  EXPECT_THAT(Verdicts(diff), ElementsAre("sum/loop/n=10 regressed"));
}

TEST_F(Comparing, TheBaselinesSamplesAreKeptToo) {
  Commit();
  SetPrice(101);
  ASSERT_EQ(Client("run --against git:HEAD --axis n=10 --max-time 1ms").exit.code, 0);
  const v1::CaseResult baseline = Results("show --baseline-side --samples").results(0);
  EXPECT_EQ(Named(baseline.metrics(), "cost").value(), 100);
  EXPECT_EQ(baseline.turns().at(0).side(), v1::SIDE_BASELINE);
  Check();
  EXPECT_THAT(Client("show --baseline-side").err, HasSubstr("measured no baseline"));
}

TEST_F(Comparing, AShardOfNewCasesPassesIfAnotherHasSomeInCommon) {
  Commit();
  const std::string run = "run --against git:HEAD --check-only --gate --shard 2/2";
  Edit("gpubench.toml", "[10, 20, 30]", "[10, 40]");
  EXPECT_THAT(Verdicts(Diff(run)), ElementsAre("sum/loop/n=40 added"));
  EXPECT_EQ(Client("show --gate").exit.code, 0);
  Edit("gpubench.toml", "[10, 40]", "[50, 40]");
  EXPECT_EQ(Client(run).exit.code, 1);
}

TEST_F(Comparing, ALaterRunOfFewerCasesDoesNotHideACommitsOthers) {
  Commit();
  ASSERT_EQ(Client("run --check-only").exit.code, 0);
  Check();
  SetPrice(101);
  ASSERT_EQ(Client("run --check-only").exit.code, 0);
  EXPECT_EQ(BaselineOf("branch:main"), 1);
}

}  // namespace
}  // namespace gpubench::e2e
