#include "storage/runs.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "proto/common/digest.h"
#include "storage/insert_results.h"
#include "storage/query.h"

namespace gpubench::storage {
namespace {

// Moves `sources` into the table of that name, and returns its key there.
std::optional<std::string> PutSources(SQLite::Database& sql, v1::Sources& sources) {
  if (sources.suites().empty()) return std::nullopt;
  std::string digest = Digest(sources.SerializeAsString());
  Query(sql, "INSERT OR IGNORE INTO sources (digest, sources) VALUES (?, ?)")
      .With(digest, sources)
      .Run();
  sources.Clear();
  return digest;
}

v1::Timer OrDevice(v1::Timer timer) {
  return timer == v1::TIMER_UNSPECIFIED ? v1::TIMER_DEVICE : timer;
}

// For a query whose columns are id and run.
v1::Run RunIn(Query& row) {
  auto run = row.Parse<v1::Run>(1);
  run.set_id(row.Int(0));
  return run;
}

// Gives `run` its id, and a uid if it has none.
void Insert(SQLite::Database& sql, v1::Run& run, v1::RunSpec spec, const std::string& sender,
            const Request& request) {
  if (run.uid().empty())
    run.set_uid(sql.execAndGet("SELECT lower(hex(randomblob(16)))").getString());
  Query(sql, R"(
      INSERT INTO runs (uid, owner, project, device_model, mode, goal, git_commit, git_branch,
                        git_dirty, pull_request, created, repeat_of, baseline, state, run)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))")
      .With(run.uid(), run.owner(), run.project(), run.device_model(), run.config().mode(),
            run.config().goal(), run.git().commit(), run.git().branch(), run.git().dirty(),
            run.git().pull_request(),
            google::protobuf::util::TimeUtil::TimestampToMicroseconds(run.created()),
            run.repeat_of(), run.baseline().paired() ? 0 : run.baseline().run_id(), run.state(),
            run)
      .Run();
  run.set_id(sql.getLastInsertRowid());
  for (const auto& [key, value] : run.labels())
    Query(sql, "INSERT INTO labels (run_id, key, value) VALUES (?, ?, ?)")
        .With(run.id(), key, value)
        .Run();
  const auto sources = PutSources(sql, *spec.mutable_sources());
  const auto baseline_sources = spec.against().has_sources()
                                    ? PutSources(sql, *spec.mutable_against()->mutable_sources())
                                    : std::nullopt;
  Query(sql, "INSERT INTO specs (run_id, run_spec, sources, baseline_sources) VALUES (?, ?, ?, ?)")
      .With(run.id(), spec, sources, baseline_sources)
      .Run();
  if (request.id.empty()) return;
  Query(sql, "INSERT INTO requests (owner, request_id, digest, run_id) VALUES (?, ?, ?, ?)")
      .With(sender, request.id, request.digest, run.id())
      .Run();
}

v1::Run InsertWhole(SQLite::Database& sql, WholeRun& whole) {
  Query known(sql, R"(
      SELECT id, run FROM runs
      WHERE uid = ? OR id = (SELECT run_id FROM requests WHERE owner = ? AND request_id = ?))");
  if (known.With(whole.run.uid(), whole.sender, whole.request.id).Next()) return RunIn(known);
  Insert(sql, whole.run, std::move(whole.spec), whole.sender, whole.request);
  InsertResults(sql, whole.run.id(), v1::SIDE_CURRENT, whole.current);
  InsertResults(sql, whole.run.id(), v1::SIDE_BASELINE, whole.baseline);
  for (const auto& [side, report] : whole.profiles) {
    Query(sql, "INSERT INTO profiles (run_id, side, report) VALUES (?, ?, ?)")
        .With(whole.run.id(), side, Bytes{report})
        .Run();
  }
  return whole.run;
}

}  // namespace

v1::Run InsertRun(Database& db, v1::Run run, v1::RunSpec spec, const Request& request,
                  std::span<const v1::CaseResult> removed) {
  db.Write([&](SQLite::Database& sql) {
    Insert(sql, run, std::move(spec), run.owner(), request);
    InsertResults(sql, run.id(), v1::SIDE_BASELINE, removed);
  });
  return run;
}

std::vector<v1::Run> InsertWholeRuns(Database& db, std::vector<WholeRun> runs, const Shard* shard,
                                     const std::function<void(const v1::Run&)>& admit) {
  std::vector<v1::Run> stored;
  db.Write([&](SQLite::Database& sql) {
    if (shard != nullptr) {
      Query(sql, "INSERT OR REPLACE INTO shards (family, number, results) VALUES (?, ?, ?)")
          .With(shard->family, shard->number, shard->results)
          .Run();
    }
    std::map<std::int64_t, std::int64_t> new_ids;
    for (WholeRun& whole : runs) {
      v1::Run& run = whole.run;
      const std::int64_t old_id = run.id();
      if (old_id != 0) run.set_repeat_of(new_ids[run.repeat_of()]);
      if (old_id != 0 && run.has_baseline())
        run.mutable_baseline()->set_run_id(new_ids[run.baseline().run_id()]);
      stored.push_back(InsertWhole(sql, whole));
      if (admit) admit(stored.back());
      if (old_id != 0) new_ids[old_id] = stored.back().id();
    }
  });
  return stored;
}

std::map<std::uint32_t, v1::GetRunResponse> FindShards(Database& db, const std::string& family) {
  std::map<std::uint32_t, v1::GetRunResponse> shards;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT number, results FROM shards WHERE family = ?");
    for (select.With(family); select.Next();)
      shards[select.Int(0)] = select.Parse<v1::GetRunResponse>(1);
  });
  return shards;
}

void UpdateRun(Database& db, const v1::Run& run, std::span<const v1::CaseResult> current,
               std::span<const v1::CaseResult> baseline, std::span<const Overtaken> overtaken) {
  db.Write([&](SQLite::Database& sql) {
    for (const Overtaken& old : overtaken) {
      Query select(sql,
                   "SELECT id, case_result FROM cases WHERE name = ? AND run_id = ? AND side = ?");
      if (!select.With(old.name, run.id(), v1::SIDE_CURRENT).Next()) continue;
      auto result = select.Parse<v1::CaseResult>(1);
      old.of_variant ? result.clear_best_of_variant() : result.clear_best();
      Query(sql, "UPDATE cases SET case_result = ? WHERE id = ?").With(result, select.Int(0)).Run();
    }
    Query(sql, "UPDATE runs SET state = ?, run = ? WHERE id = ?")
        .With(run.state(), run, run.id())
        .Run();
    InsertResults(sql, run.id(), v1::SIDE_CURRENT, current);
    InsertResults(sql, run.id(), v1::SIDE_BASELINE, baseline);
  });
}

std::optional<Request> FindRequest(Database& db, const std::string& owner, const std::string& id) {
  std::optional<Request> request;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT digest, run_id FROM requests WHERE owner = ? AND request_id = ?");
    if (select.With(owner, id).Next()) request = {id, select.Text(0), select.Int(1)};
  });
  return request;
}

std::optional<v1::Run> FindRun(Database& db, std::int64_t id) {
  std::optional<v1::Run> run;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT id, run FROM runs WHERE id = ?");
    if (select.With(id).Next()) run = RunIn(select);
  });
  return run;
}

v1::RunSpec SpecOf(Database& db, std::int64_t run_id) {
  v1::RunSpec spec;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, R"(
        SELECT run_spec, own.sources, baseline.sources FROM specs
        LEFT JOIN sources own ON own.digest = specs.sources
        LEFT JOIN sources baseline ON baseline.digest = specs.baseline_sources
        WHERE run_id = ?)");
    if (!select.With(run_id).Next())
      throw Error(Code::kInternal, "Run {} has lost its spec.", run_id);
    spec = select.Parse<v1::RunSpec>(0);
    *spec.mutable_sources() = select.Parse<v1::Sources>(1);
    if (spec.against().has_sources())
      *spec.mutable_against()->mutable_sources() = select.Parse<v1::Sources>(2);
  });
  return spec;
}

v1::GitContext GitOf(Database& db, std::int64_t run_id) {
  v1::GitContext git;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT run_spec FROM specs WHERE run_id = ?");
    if (select.With(run_id).Next()) git = select.Parse<v1::RunSpec>(0).git();
  });
  return git;
}

std::vector<v1::Run> FindRuns(Database& db, const RunFilter& filter, std::int64_t limit) {
  std::vector<v1::Run> runs;
  db.Read([&](SQLite::Database& sql) {
    const std::string text = fmt::format(R"(
        SELECT id, run FROM runs
        WHERE (?1 IS NULL OR ({0}) < (SELECT {0} FROM runs WHERE id = ?1))
          AND (?2 IS NULL OR owner = ?2)
          AND (?3 IS NULL OR project = ?3)
          AND (?4 IS NULL OR device_model = ?4)
          AND (?5 IS NULL OR mode = ?5)
          AND (?6 IS NULL OR goal = ?6)
          AND (?7 IS NULL OR state = ?7)
          AND (?8 IS NULL OR ((?10 OR NOT git_dirty) AND substr(git_commit, 1, length(?8)) = ?8))
          AND (?9 IS NULL OR ((?10 OR NOT (git_dirty OR pull_request)) AND git_branch = ?9))
          AND (?11 OR repeat_of = 0)
          AND (?12 IS NULL OR created >= ?12)
          AND (?13 IS NULL OR created < ?13)
        ORDER BY {1})",
                                         filter.by_id ? "id" : "created, id",
                                         filter.by_id ? "id DESC" : "created DESC, id DESC");
    Query select(sql, text.c_str());
    Query label(sql, "SELECT 1 FROM labels WHERE run_id = ? AND key = ? AND value = ?");
    select.With(filter.before_id, filter.owner, filter.project, filter.device_model, filter.mode,
                filter.goal, filter.state, filter.commit_prefix, filter.branch, filter.any_checkout,
                filter.repeats, filter.since, filter.until);
    const auto has = [&](const auto& wanted) {
      return label.With(select.Int(0), wanted.first, wanted.second).Next();
    };
    while (std::ssize(runs) < limit && select.Next()) {
      if (!std::ranges::all_of(filter.labels, has)) continue;
      v1::Run run = RunIn(select);
      if (!filter.timer || OrDevice(*filter.timer) == OrDevice(run.config().timer()))
        runs.push_back(std::move(run));
    }
  });
  return runs;
}

}  // namespace gpubench::storage
