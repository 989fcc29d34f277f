#include <SQLiteCpp/SQLiteCpp.h>
#include <google/protobuf/util/message_differencer.h>

#include <array>

#include "proto/common/file.h"
#include "storage/files.h"
#include "storage/names.h"
#include "storage/results.h"
#include "storage/runs.h"
#include "tests/support.h"

namespace gpubench::storage {
namespace {

using google::protobuf::util::MessageDifferencer;
using testing::ElementsAre;
using testing::HasSubstr;

class Storage : public testing::Test {
 protected:
  std::vector<std::string_view> MigrationsAnd(std::string_view script) {
    std::vector<std::string_view> scripts(Migrations().begin(), Migrations().end());
    scripts.push_back(script);
    return scripts;
  }

  std::string Ask(const std::string& sql) {
    return SQLite::Database(file_.string()).execAndGet(sql).getString();
  }

  TempDir folder_;
  std::filesystem::path file_ = folder_.path() / "gpubench.db";
};

v1::CaseResult Result(const std::string& name, int position) {
  return Parse<v1::CaseResult>(fmt::format(R"(
      name: "{}" position: {} status: CASE_STATUS_OK log: "printed"
      conditions {{ compiler: "g++" }} warnings {{ kind: KIND_PRINTS message: "It prints." }}
      metrics {{ name: "time" value: 1e-6 rounds: [1e-6, 1e-6] }} metrics {{ name: "bytes" }}
      turns {{ round: 1 seconds: [1.5e-6, 2.5e-6] }})",
                                           name, position));
}

v1::Run Insert(Database& db, const std::string& text = "") {
  return InsertRun(db, Parse<v1::Run>(text), {}, {}, {});
}

std::vector<std::string> Names(const ResultPage& page) {
  std::vector<std::string> names(page.results.size());
  std::ranges::transform(page.results, names.begin(), &v1::CaseResult::name);
  return names;
}

TEST_F(Storage, GivesBackWhatItWasGivenAfterReopening) {
  const auto spec = Parse<v1::RunSpec>(R"(
      sources { suites: "gpubench.toml" files { path: "gpubench.toml" digest: "d" } }
      against { sources { suites: "old.toml" } } config { seed: 18446744073709551615 })");
  const std::string content("a\0\xff", 3);
  const std::array results = {Result("'); DROP TABLE runs; --", 0)};
  std::int64_t id = 0;
  {
    Database db(file_);
    PutFiles(db, {{"d", content}, {"empty", ""}});
    const v1::Run run = InsertRun(db, {}, spec, {"request", "digest"}, {});
    UpdateRun(db, run, results);
    id = run.id();
  }
  Database db(file_);
  EXPECT_EQ(Ask("PRAGMA journal_mode"), "wal");
  EXPECT_EQ(FindFile(db, "d"), content);
  EXPECT_EQ(FindFile(db, "empty"), "");
  EXPECT_EQ(FindFile(db, "other"), std::nullopt);
  EXPECT_EQ(FindRequest(db, "", "request").value().run_id, id);
  EXPECT_TRUE(MessageDifferencer::Equals(SpecOf(db, id), spec));
  const ResultPage page = FindResults(db, {.run_id = id, .logs = true, .samples = true});
  EXPECT_EQ(page.results.at(0).DebugString(), results[0].DebugString());
}

TEST_F(Storage, PagesResultsInThePlansOrderOrAsTheyCame) {
  Database db(file_);
  const v1::Run run = Insert(db);
  UpdateRun(db, run, std::array{Result("c", 2)}, std::array{Result("baseline", 0)});
  UpdateRun(db, run, std::array{Result("a", 0), Result("b", 1)});
  const ResultPage first = FindResults(db, {.run_id = run.id(), .most = 2});
  EXPECT_THAT(Names(first), ElementsAre("a", "b"));
  EXPECT_TRUE(first.more);
  EXPECT_EQ(first.results[0].log(), "");
  const ResultPage rest =
      FindResults(db, {.run_id = run.id(), .order = ResultQuery::Order::kStored, .from = 1});
  EXPECT_THAT(Names(rest), ElementsAre("a", "b"));
  EXPECT_FALSE(rest.more);
}

TEST_F(Storage, StoresAGroupWholeOrNotAtAll) {
  Database db(file_);
  v1::Run run = Insert(db, "state: RUN_STATE_RUNNING");
  run.set_state(v1::RUN_STATE_FINISHED);
  const std::array twice = {Result("a", 0), Result("a", 1)};
  EXPECT_THAT(ErrorOf([&] { UpdateRun(db, run, twice); }), HasSubstr("UNIQUE"));
  EXPECT_EQ(FindRun(db, run.id())->state(), v1::RUN_STATE_RUNNING);
  EXPECT_THAT(FindResults(db, {.run_id = run.id()}).results, testing::IsEmpty());
}

TEST_F(Storage, FindsOnlyCleanCheckoutsByCommitOrBranch) {
  Database db(file_);
  const std::int64_t clean = Insert(db, "git { commit: 'abc123' branch: 'main' }").id();
  Insert(db, "git { commit: 'abc123' branch: 'main' dirty: true }");
  EXPECT_EQ(FindRuns(db, {.commit_prefix = "abc1"}, 1).at(0).id(), clean);
  EXPECT_EQ(FindRuns(db, {.branch = "main"}, 1).at(0).id(), clean);
  EXPECT_THAT(FindRuns(db, {.commit_prefix = "a%"}, 1), testing::IsEmpty());
}

TEST_F(Storage, KeepsEveryMoveOfAPin) {
  Database db(file_);
  EXPECT_THROW(MovePin(db, Parse<v1::Pin>("name: 'v1' run_id: 1")), Error);
  for (int i = 0; i < 2; ++i) InsertRun(db, {}, {}, {}, {});
  MovePin(db, Parse<v1::Pin>("name: 'v1' run_id: 1"));
  EXPECT_EQ(MovePin(db, Parse<v1::Pin>("name: 'v1' run_id: 2")).previous_run_id(), 1);
  EXPECT_EQ(FindPins(db, std::nullopt).at(0).run_id(), 2);
  MovePin(db, Parse<v1::Pin>("name: 'v1'"));
  EXPECT_THAT(FindPins(db, std::nullopt), testing::IsEmpty());
  EXPECT_EQ(FindPinMoves(db, std::nullopt, 10).size(), 3);
}

TEST_F(Storage, MigratesOnceAndKeepsWhatItHad) {
  {
    Database db(file_);
    PutFiles(db, {{"d", "kept"}});
  }
  const auto newer = MigrationsAnd("ALTER TABLE files ADD COLUMN extra INTEGER DEFAULT 7");
  for (int opening = 0; opening < 2; ++opening) {
    Database db(file_, newer);
    EXPECT_EQ(FindFile(db, "d"), "kept");
    EXPECT_EQ(Ask("SELECT extra FROM files"), "7");
  }
}

TEST_F(Storage, AFailedMigrationChangesNothing) {
  {
    Database db(file_);
    PutFiles(db, {{"d", "kept"}});
  }
  EXPECT_THAT(ErrorOf([&] { const Database db(file_, MigrationsAnd("DELETE FROM files; NO")); }),
              HasSubstr("syntax error"));
  Database db(file_);
  EXPECT_EQ(FindFile(db, "d"), "kept");
}

TEST_F(Storage, RefusesANewerFileUntouched) {
  {
    const Database db(file_, MigrationsAnd("CREATE TABLE future (x)"));
  }
  const std::string before = ReadFile(file_);
  EXPECT_THAT(ErrorOf([&] { const Database db(file_); }), HasSubstr("Upgrade gpubenchd."));
  EXPECT_EQ(ReadFile(file_), before);
}

TEST_F(Storage, RefusesAnotherProgramsFileUntouched) {
  SQLite::Database(file_.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE notes (x)");
  const std::string before = ReadFile(file_);
  EXPECT_THAT(ErrorOf([&] { const Database db(file_); }), HasSubstr("not a gpubench database"));
  EXPECT_EQ(ReadFile(file_), before);
}

}  // namespace
}  // namespace gpubench::storage
