// How posts become runs, and how runs travel to another daemon.
#include "tests/e2e/posts.h"

namespace gpubench::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Posts, SeveralFilesAreOneRunOrNone) {
  Post({"b,2,ms"}, "b.csv");
  Post({"b,oops,ms", ",1,ms"}, "bad.csv");
  const std::string line = Post({"a,1,ms"});
  const std::map<std::string, std::string> refusals = {
      {" b.csv bad.csv", "bad.csv: line 3"},
      {" b.csv absent.csv", "absent.csv"},
      {" b.csv r.csv", "Both r.csv and r.csv have a"},
      {" --against branch:main", "--allow-missing-baseline"},
      {" --against git:HEAD", "a stored run"},
      {" --better tiem=lower", R"(Did you mean "time")"},
      {" --date 03/01/2026", "is no date"},
      {" --date 2999-01-01", "in the future"},
      {" --shard 1/2", "--key and --shard go together"},
      {" --gate", "need a baseline"}};
  for (const auto& [more, cause] : refusals) {
    const Captured client = Client(line + more);
    EXPECT_EQ(client.exit.code, 2) << more;
    EXPECT_THAT(client.err, HasSubstr(cause));
  }
  EXPECT_THAT(RunIds(), ElementsAre());
  EXPECT_THAT(Statuses(Results(line + " b.csv")), ElementsAre("a ok", "b ok"));
  EXPECT_THAT(Statuses(Results(line + " b.csv --name-by-file")), ElementsAre("r/a ok", "b/b ok"));
  EXPECT_EQ(Client(line + " --against branch:main --allow-missing-baseline --gate").exit.code, 0);
}

TEST_F(Posts, AFileFarLargerThanAMessageStreamsAndOnePastTheLimitIsRefused) {
  const std::string line = PostGoogle({R"("name": "a", "real_time": 3)"});
  WriteFile(work() / "r.json", std::string(40 << 20, '.') + "\n" + ReadFile(work() / "r.json"));
  EXPECT_THAT(Statuses(Results(line)), ElementsAre("a ok"));
  std::filesystem::resize_file(work() / "r.json", 513 << 20);
  EXPECT_THAT(Client(line).err, HasSubstr("over 512 MiB"));
}

TEST_F(Posts, TheLastShardMakesTheRunAlsoAfterARestartAndWhenItIsRepeated) {
  Do(Post({"a,1,ms", "b,1,ms"}));
  const std::string flags = " --key job7 --against 1 --gate --shard ";
  const Captured first = Client(Post({"b,9,ms"}) + flags + "2/2");
  EXPECT_TRUE(first.exit.ok());
  EXPECT_THAT(first.err, HasSubstr("Still to come: 1."));
  Do(Post({"a,1,ms"}) + " --key job8 --shard 1/2");
  EXPECT_THAT(RunIds(), ElementsAre(1));
  Kill();
  Start();
  EXPECT_THAT(Client(Post({"b,1,ms"}) + flags + "1/2").err, HasSubstr("both have b"));
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_EQ(Client(Post({"a,1,ms"}) + flags + "1/2").exit.code, 1);
  EXPECT_THAT(Verdicts(Diff("show")), ElementsAre("b regressed", "a unchanged"));
  EXPECT_EQ(Client(Post({"b,9,ms"}) + flags + "2/2").exit.code, 1);
  EXPECT_THAT(RunIds(), ElementsAre(2, 1));
  EXPECT_THAT(Client(Post({"b,1,ms"}) + flags + "2/2 --device T4").err,
              HasSubstr("a key of its own"));
  Do(Post({"b,1,ms"}) + flags + "2/2");
  EXPECT_THAT(RunIds(), ElementsAre(3, 2, 1));
}

TEST_F(Posts, RunsAreListedByDateAndFiltered) {
  const std::string line = Post({"a,1,ms"});
  Do(line + " --project p --branch main --label os=a --label cc=g --date 2025-03-02T23:59:00Z");
  Do(line + " --project q --branch main --label os=b --pull-request 4 --date 2025-03-03");
  Do(line + " --project p --branch next --label os=a --date 2025-03-01");
  EXPECT_THAT(RunIds(), ElementsAre(2, 1, 3));
  EXPECT_THAT(RunIds("--project p"), ElementsAre(1, 3));
  EXPECT_THAT(RunIds("--branch main"), ElementsAre(2, 1));
  EXPECT_THAT(RunIds("--label os=a --label cc=g"), ElementsAre(1));
  EXPECT_THAT(RunIds("--since 2025-03-02 --until 2025-03-02"), ElementsAre(1));
  const v1::Run latest = Results("show").run();
  EXPECT_EQ(latest.id(), 3);
  EXPECT_THAT(RunIds("--user " + latest.owner()), ElementsAre(2, 1, 3));
  EXPECT_THAT(RunIds("--user nobody-else"), ElementsAre());
}

class Exports : public Posts {
 protected:
  void MoveToAnEmptyDaemon() {
    Kill();
    std::filesystem::remove_all(data());
    Start();
  }
};

TEST_F(Exports, ComeBackWholeWithSamplesSourcesAndBaselines) {
  Use("sum");
  Do("run --max-time 10ms --max-shapes 1 --label k=v");
  Do("run --max-time 10ms --max-shapes 1 --against 1");
  const Words views = {"show 1 --samples --logs", "show 2", "show 2 --baseline-side --samples",
                       "runs"};
  Words before;
  for (const std::string& view : views) before.push_back(Client(view + " --format json").out);
  Do("export --all -o ../runs.jsonl");
  MoveToAnEmptyDaemon();
  for (int attempt = 0; attempt < 2; ++attempt) Do("post ../runs.jsonl");
  for (std::size_t i = 0; i < views.size(); ++i)
    EXPECT_EQ(Client(views[i] + " --format json").out, before[i]);

  std::filesystem::remove_all(work());
  std::filesystem::create_directory(work());
  EXPECT_TRUE(Diff("diff 1 2 --remeasure").summary().paired());
}

TEST_F(Exports, GetNewIdsAndKeepOnlyTheBaselinesThatCameAlong) {
  Do(Post({"a,1,ms"}));
  Do(Post({"a,5,ms"}) + " --against 1");
  Do("export 2 1 -o both.jsonl");
  Do("export -o last.jsonl");
  MoveToAnEmptyDaemon();
  Do("post last.jsonl");
  EXPECT_EQ(Client("show 1 --gate").exit.code, 2);
  MoveToAnEmptyDaemon();
  Do(Post({"a,5,ms"}));
  Do("post both.jsonl");
  const v1::DiffRunsResponse diff = Diff("show 3");
  EXPECT_EQ(diff.summary().baseline().id(), 2);
  EXPECT_THAT(Verdicts(diff), ElementsAre("a regressed"));
}

TEST_F(Exports, ThatAreCutShortStoreNothing) {
  Do(Post({"a,1,ms"}));
  Do(Post({"a,2,ms"}));
  const std::string whole = Client("export 1 2").out;
  MoveToAnEmptyDaemon();
  for (const std::size_t end : {whole.rfind("{\"end"), whole.size() - 30}) {
    WriteFile(work() / "cut.jsonl", whole.substr(0, end));
    EXPECT_EQ(Client("post cut.jsonl").exit.code, 2);
  }
  EXPECT_THAT(RunIds(), ElementsAre());
}

TEST_F(Posts, AnExportAddsNothingToTheDaemonThatWroteIt) {
  Do(Post({"a,1,ms"}) + " --label a=1 --label b=2 --label c=3");
  Do("export -o runs.jsonl");
  Do("post runs.jsonl");
  EXPECT_THAT(RunIds(), ElementsAre(1));
  EXPECT_THAT(Client("post runs.jsonl --input-format table").err, HasSubstr("is an export"));
}

}  // namespace
}  // namespace gpubench::e2e
