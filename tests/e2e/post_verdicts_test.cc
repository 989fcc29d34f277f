// Verdicts on posted results, in the situations in which other tools have gone wrong.
#include <regex>

#include "tests/e2e/posts.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Words Repetitions(const std::string& name, const std::vector<double>& times) {
  Words rows;
  rows.reserve(times.size());
  for (const double time : times)
    rows.push_back(fmt::format(R"("name": "{}", "real_time": {})", name, time));
  return rows;
}

TEST_F(Posts, UnitsAndDirectionsAreHeeded) {
  Do(Post({"a,990,ns", "b,100,MB/s", "c,5,apples"}));
  const v1::DiffRunsResponse diff = Diff(Post({"a,1.1,µs", "b,0.2,GB/s", "c,5,pears"}) +
                                         " --against latest --threshold 5% --better higher");
  EXPECT_THAT(Verdicts(diff), ElementsAre("a regressed", "c inconclusive", "b improved"));
  EXPECT_NEAR(diff.cases(0).metrics(0).change(), 0.111, 0.001);
}

TEST_F(Posts, CasesKeepTheirIdentityOnAnotherDevice) {
  Do(Post({"k/Device=4 N=8,1,ms", "f[<g at 0x7f>],1,ms"}));
  const v1::DiffRunsResponse diff =
      Diff(Post({"k/Device=0 N=8,3,ms", "f[<g at 0x1a>],2,ms"}) + " --against latest");
  EXPECT_THAT(Verdicts(diff), ElementsAre("k/Device=0 N=8 regressed", "f[<g at 0x>] regressed"));
  v1::GetHistoryResponse history;
  ReadJson("history k/Device=0", history);
  EXPECT_EQ(history.history().points_size(), 2);
}

TEST_F(Posts, ADryRunShowsTheCasesAndStoresNothing) {
  const Captured client = Client(Post({"a,2,ms"}) + " --dry-run --ignore-columns unit --unit ms");
  EXPECT_THAT(client.out, AllOf(HasSubstr("Dry run"), HasSubstr("2.00 ms")));
  EXPECT_THAT(client.err, HasSubstr("r.csv: read as a table, with names: name; values: value"));
  EXPECT_THAT(RunIds(), testing::IsEmpty());
}

TEST_F(Posts, ErroredAndSkippedRowsStayOutOfTheGeometricMean) {
  Do(PostGoogle({R"("name": "a", "real_time": 10)", R"("name": "b", "real_time": 10)",
                 R"("name": "c", "real_time": 10)"}));
  const v1::DiffRunsResponse diff =
      Diff(PostGoogle({R"("name": "a", "real_time": 20)",
                       R"("name": "b", "real_time": 0, "error_occurred": true)",
                       R"("name": "c", "real_time": 0, "skipped": true)"}) +
           " --against latest");
  EXPECT_THAT(Verdicts(diff), ElementsAre("b broken", "a regressed", "c skipped"));
  EXPECT_NEAR(diff.summary().time_change(), 1, 1e-9);
}

TEST_F(Posts, ASubsetIsComparedAndNothingInCommonFails) {
  Do(Post({"a,1,ms", "b,1,ms"}));
  EXPECT_THAT(Verdicts(Diff(Post({"a,1,ms"}) + " --against 1")),
              ElementsAre("b removed", "a unchanged"));
  EXPECT_EQ(Client("post r.csv --against 1 --gate").exit.code, 0);
  const Captured client = Client(Post({"z,1,ms"}) + " --against 1 --gate");
  EXPECT_EQ(client.exit.code, 1);
  EXPECT_THAT(client.err, HasSubstr("no case in common"));
}

TEST_F(Posts, AGateThatNothingCouldFailDoesNotPass) {
  Do(Post({"a,1,MiB"}));
  const Captured client = Client(Post({"a,9,MiB"}) + " --against 1 --gate");
  EXPECT_EQ(client.exit.code, 1);
  EXPECT_THAT(client.err, HasSubstr("no metric has a direction"));
  EXPECT_THAT(Verdicts(Diff("post r.csv --against 1 --better lower")), ElementsAre("a regressed"));
}

TEST_F(Posts, ASecondPushOfARegressionFailsAgain) {
  Commit();
  Do(Post({"a,1,ms"}));
  Git({"checkout", "-b", "topic"});
  for (int push = 0; push < 2; ++push) {
    Commit();
    EXPECT_EQ(Client(Post({"a,2,ms"}) + " --against branch:main --gate").exit.code, 1);
  }
}

TEST_F(Posts, AShallowCloneNamesTheBaselineThatItUsedAndTheRemedy) {
  Commit();
  Do(Post({"a,1,ms"}) + " --project p");
  Git({"checkout", "-b", "topic"});
  for (int i = 0; i < 3; ++i) Commit();
  std::filesystem::rename(work(), folder() / "origin");
  std::filesystem::create_directory(work());
  Git({"clone", "--depth=1", "file://" + (folder() / "origin").string(), "."});
  const v1::DiffRunsResponse diff = Diff("post r.csv --project p --against branch:main");
  EXPECT_EQ(diff.summary().baseline().id(), 1);
  EXPECT_THAT(Notices(diff), AllOf(HasSubstr("newest run, 1"), HasSubstr("git fetch --unshallow")));
}

TEST_F(Posts, SingleValuesAreGatedOnTheirHistoryInWhichAStepIsNoNoise) {
  // Back-filled newest first, so that only the dates give the order.
  for (int day = 24; day >= 1; --day) {
    const double level = day > 16 ? 216 : day > 8 ? 200 : 100;
    Do(Post({fmt::format("a,{},ms", level * (1 + 0.002 * (day * 7 % 5)))}) +
       fmt::format(" --branch main --commit {0:04}aa --date 2025-01-{0:02}", day));
  }
  v1::GetHistoryResponse history;
  ReadJson("history a", history);
  ASSERT_EQ(history.history().changes_size(), 2);
  EXPECT_EQ(history.history().points(0).git().commit(), "0001aa");

  const v1::DiffRunsResponse diff = Diff(Post({"a,235,ms"}) + " --against branch:main");
  EXPECT_EQ(diff.summary().baseline().git().commit(), "0024aa");
  EXPECT_THAT(Verdicts(diff), ElementsAre("a regressed"));
  EXPECT_EQ(diff.cases(0).metrics(0).evidence(), v1::EVIDENCE_HISTORY);
}

TEST_F(Posts, ZerosAndNoVarianceGetAVerdict) {
  Words before = Repetitions("zero", {0, 0, 0});
  Words now = before;
  std::ranges::copy(Repetitions("flat", {5, 5, 5}), std::back_inserter(before));
  std::ranges::copy(Repetitions("flat", {9, 9, 9}), std::back_inserter(now));
  Do(PostGoogle(before));
  EXPECT_THAT(Verdicts(Diff(PostGoogle(now) + " --against 1")),
              ElementsAre("flat regressed", "zero failing"));
  EXPECT_THAT(Client("show --format csv").out, Not(testing::ContainsRegex("nan|inf")));
}

TEST_F(Posts, ALargeButNoisyChangeIsInconclusiveAndInSight) {
  Do(PostGoogle(Repetitions("a", {100, 300, 150})));
  const Captured client = Client(PostGoogle(Repetitions("a", {160, 500, 250})) +
                                 " --against 1 --gate --format markdown");
  EXPECT_EQ(client.exit.code, 0);
  EXPECT_THAT(client.out,
              AllOf(HasSubstr("1 inconclusive"), HasSubstr("+64"), Not(HasSubstr("<details>"))));
}

TEST_F(Posts, ARenamedBenchmarkIsJoinedByAnAlias) {
  Do(Post({"BM_old<int>/8/4/1,1,ms"}));
  EXPECT_THAT(Verdicts(Diff(Post({"BM_new<int>/8/4/1,2,ms"}) + " --against 1")),
              ElementsAre("BM_old<int>/8/4/1 removed", "BM_new<int>/8/4/1 added"));
  Do("alias set BM_old<int>/8/4/1 BM_new<int>/8/4/1");
  EXPECT_THAT(Verdicts(Diff("diff 1 2")), ElementsAre("BM_new<int>/8/4/1 regressed"));
}

TEST_F(Posts, AnotherDriverIsNotedAndAnotherModelRefused) {
  Do(Post({"a,1,ms"}) + " --device H100 --label driver=570");
  const v1::DiffRunsResponse diff =
      Diff("post r.csv --device H100 --label driver=580 --against latest");
  EXPECT_THAT(Verdicts(diff), ElementsAre("a unchanged"));
  EXPECT_THAT(Notices(diff), HasSubstr("driver differs: 570 in the baseline, 580 now"));
  EXPECT_EQ(Client("post r.csv --device A100 --against 1").exit.code, 2);
  EXPECT_THAT(RunIds(), ElementsAre(2, 1));
}

TEST_F(Posts, FiveThousandChangesFitAComment) {
  Words before;
  Words now;
  for (int i = 0; i < 5000; ++i) {
    before.push_back(fmt::format("case{},1,ms", i));
    now.push_back(fmt::format("case{},{},ms", i, 2 + i));
  }
  Do(Post(before));
  const std::string markdown = Client(Post(now) + " --against 1 --format markdown").out;
  EXPECT_LT(markdown.size(), 65'000);
  EXPECT_LT(markdown.find("case4999"), markdown.find("case4998"));
  EXPECT_THAT(markdown, testing::ContainsRegex("Left out to fit a comment: [0-9]{4} of 5000"));
}

TEST_F(Posts, NamesUnitsMessagesAndLabelsStayText) {
  const std::string hostile = R"(=1+1 <img src=x> @all |\u001b[2J)";
  const std::string line =
      PostGoogle(
          {fmt::format(R"("name": "{0}", "real_time": 1, "{0}": 2)", hostile),
           fmt::format(R"("name": "b", "error_occurred": true, "error_message": "{}")", hostile)}) +
      " --unit <b>\x1b --label k=<i>\x1b --device <u>\x1b --branch <s>\x1b";
  Do(line);
  Do(line);
  for (const std::string command : {"show", "diff 1 2", "runs"}) {
    for (const std::string format : {"table", "csv", "markdown", "junit"}) {
      if (command == "runs" && format == "junit") continue;
      const std::string out = Client(fmt::format("{} --format {}", command, format)).out;
      SCOPED_TRACE(out);
      EXPECT_THAT(out, AllOf(HasSubstr("x1b"), Not(HasSubstr("\x1b"))));
      if (format == "csv") {
        EXPECT_THAT(out, Not(testing::ContainsRegex("(^|[,\n])\"?=")));
      }
      // Outside code, Markdown must have none of it.
      const std::string bare = std::regex_replace(out, std::regex("```[\\s\\S]*```|`[^`\n]*`"), "");
      if (format == "markdown" || format == "junit") {
        EXPECT_THAT(bare, Not(testing::ContainsRegex("<(img|b>|i>|u>|s>)")));
      }
    }
  }
}

TEST_F(Posts, ALostTimeFailsTheGateWhateverElseTheCaseHas) {
  WriteFile(work() / "r.csv", "x_val;triton-latency;triton-accuracy\n2048;2.0;1\n");
  Do("post r.csv");
  Edit("r.csv", "2.0", "CUDA OOM");
  EXPECT_EQ(Client("post r.csv --against 1 --gate").exit.code, 1);
}

TEST_F(Posts, APostThatMeasuredNothingFailsTheGate) {
  Do(Post({"a,1,ms"}));
  EXPECT_EQ(Client(Post({"a,,ms"}) + " --against 1 --gate").exit.code, 1);
}

TEST_F(Posts, AnAncestorIsFoundByItsFirstDigits) {
  const std::string parent = Commit();
  Commit();
  std::filesystem::rename(work() / ".git", folder() / "git");
  Do(Post({"a,1,ms"}) + " --project p --branch main --commit " + parent.substr(0, 8));
  std::filesystem::rename(folder() / "git", work() / ".git");
  EXPECT_EQ(Client(Post({"a,5,ms"}) + " --project p --against branch:main --gate").exit.code, 1);
}

TEST_F(Posts, RunningAFailedJobAgainWithoutHistoryFailsAgain) {
  Do(Post({"a,1,ms"}) + " --branch main --commit aaaa1111");
  const std::string job =
      Post({"a,3,ms"}) +
      " --branch main --commit bbbb2222 --against branch:main --allow-missing-baseline --gate";
  EXPECT_EQ(Client(job).exit.code, 1);
  EXPECT_EQ(Client(job).exit.code, 1);
}

}  // namespace
}  // namespace gpubench::e2e
