// Runs as a file, for another daemon.
#include <google/protobuf/util/json_util.h>

#include <map>
#include <set>

#include "proto/common/error.h"
#include "server/query/queries.h"
#include "server/records/export_format.h"
#include "server/records/paging.h"
#include "server/records/refs.h"
#include "storage/profiles.h"
#include "storage/results.h"

namespace gpubench::query {
namespace {

using Send = std::function<void(const v1::ExportRunsResponse&)>;

constexpr int kMaxRuns = 10'000;

class Writer {
 public:
  explicit Writer(const Send& send) : send_(send) {}

  // `fill` sets the record's one field.
  template <typename Fill>
  void Add(const Fill& fill) {
    v1::ExportRecord record;
    fill(record);
    std::string line;
    if (!google::protobuf::util::MessageToJsonString(record, &line).ok())
      throw Error(Code::kInternal, "A stored run cannot be written as JSON.");
    unsent_ += line + '\n';
    while (unsent_.size() >= records::kPageBytes) Flush();
  }

  void AddPieces(const std::string& content,
                 v1::ExportRecord::Piece* (v1::ExportRecord::*field)()) {
    std::size_t at = 0;
    do {
      Add([&](v1::ExportRecord& record) {
        (record.*field)()->set_data(content.substr(at, records::kPageBytes));
        (record.*field)()->set_last((at += records::kPageBytes) >= content.size());
      });
    } while (at < content.size());
  }

  void Flush() {
    v1::ExportRunsResponse piece;
    piece.set_data(unsent_.substr(0, records::kPageBytes));
    unsent_.erase(0, records::kPageBytes);
    send_(piece);
  }

 private:
  const Send& send_;
  std::string unsent_;
};

// By id, so that a run follows whatever it names. A repeat brings the run that it repeats.
std::map<std::int64_t, v1::Run> Choose(storage::Database& db, const access::Caller& caller,
                                       const v1::ExportRunsRequest& request) {
  if (request.runs().empty() || request.runs_size() > kMaxRuns)
    throw Invalid("An export has 1 to {} runs.", kMaxRuns);
  std::map<std::int64_t, v1::Run> runs;
  for (const v1::RunRef& ref : request.runs()) {
    const v1::Run run = records::ResolveRun(db, caller, ref);
    runs[run.id()] = run;
    if (const auto repeated = storage::FindRun(db, run.repeat_of())) {
      caller.RequireRun(*repeated);
      runs[repeated->id()] = *repeated;
    }
  }
  for (const auto& [id, run] : runs) records::RequireEnded(run);
  return runs;
}

void WriteSide(storage::Database& db, std::int64_t id, v1::Side side, Writer& writer) {
  const bool own = side == v1::SIDE_CURRENT;
  storage::ResultQuery query{.run_id = id,
                             .side = side,
                             .order = storage::ResultQuery::Order::kStored,
                             .most_bytes = 16 * records::kPageBytes,
                             .logs = true,
                             .samples = true};
  for (bool more = true; more;) {
    storage::ResultPage page = storage::FindResults(db, query);
    for (v1::CaseResult& result : page.results) {
      writer.Add([&](v1::ExportRecord& record) {
        *(own ? record.mutable_result() : record.mutable_baseline_result()) = std::move(result);
      });
    }
    query.from += std::ssize(page.results);
    more = page.more;
  }
  if (const auto report = storage::FindProfile(db, id, side)) {
    writer.AddPieces(*report, own ? &v1::ExportRecord::mutable_profile
                                  : &v1::ExportRecord::mutable_baseline_profile);
  }
}

}  // namespace

void Queries::ExportRuns(const access::Caller& caller, const v1::ExportRunsRequest& request,
                         const Send& send) {
  const std::map<std::int64_t, v1::Run> runs = Choose(db_, caller, request);
  Writer writer(send);
  writer.Add([](v1::ExportRecord& record) { record.set_gpubench_export(records::kExportVersion); });
  std::set<std::string> written;
  for (const auto& entry : runs) {
    v1::RunSpec spec = storage::SpecOf(db_, entry.first);
    // These are no part of the format. The variables may be secrets.
    spec.clear_toolkit();
    spec.clear_environment();
    spec.clear_attachment();
    if (spec.has_against()) spec.mutable_against()->clear_changed_native_source();
    for (const v1::Sources& sources : {spec.sources(), spec.against().sources()}) {
      for (const v1::File& file : sources.files()) {
        if (written.insert(file.digest()).second)
          writer.AddPieces(read_file_(file.digest()), &v1::ExportRecord::mutable_file);
      }
    }
    writer.Add([&](v1::ExportRecord& record) { *record.mutable_run() = entry.second; });
    writer.Add([&](v1::ExportRecord& record) { *record.mutable_spec() = spec; });
    for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE})
      WriteSide(db_, entry.first, side, writer);
    // A profile that was pruned reads as none.
    storage::RequireUnpruned(db_, entry.first);
  }
  writer.Add([&](v1::ExportRecord& record) { record.set_end(runs.size()); });
  writer.Flush();
}

}  // namespace gpubench::query
