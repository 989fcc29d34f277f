#include "server/ingest/restore.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/records/export_format.h"
#include "server/records/paging.h"
#include "server/records/request_checks.h"
#include "storage/runs.h"

namespace gpubench::ingest {
namespace {

std::string_view WithoutMark(std::string_view content) {
  return content.substr(content.starts_with("\uFEFF") ? 3 : 0);
}

void CheckResult(const v1::CaseResult& result) {
  const auto finite = [](double value) { return std::isfinite(value); };
  const auto sound = [&](const v1::Metric& metric) {
    return finite(metric.value()) && finite(metric.standard_error()) &&
           std::ranges::all_of(metric.rounds(), finite) &&
           std::ranges::all_of(metric.uncapped_rounds(), finite);
  };
  if (result.ByteSizeLong() > 2 * records::kPageBytes ||
      !std::ranges::all_of(result.metrics(), sound))
    throw Invalid("this result has over 2 MiB, or a value that is not finite.");
}

void CheckRun(const v1::Run& run) {
  if (run.id() <= 0 || run.uid().empty() || !HasEnded(run.state()) ||
      run.ByteSizeLong() > records::kPageBytes / 16)
    throw Invalid("this run has no id or uid, has not ended, or has over 64 KiB.");
  records::CheckedGit(run.git());
  records::CheckedLabels(run.labels());
  records::CheckedMicroseconds(run.created());
  records::CheckedMicroseconds(run.ended());
}

// An export says what its writer likes, so it gets no further than its poster could.
void Adopt(storage::WholeRun& whole, const access::Caller& caller) {
  v1::Run& run = whole.run;
  caller.RequireProject(run.project());
  if (!whole.spec.sources().suites().empty() || !whole.spec.against().sources().suites().empty())
    caller.Require(v1::ROLE_RUN, "Posting a run with sources, which others may then build,");
  if (caller.Has(v1::ROLE_ADMIN) || run.owner() == caller.name()) return;
  run.add_notices(fmt::format("It is from an export, which names {} as its owner.", run.owner()));
  run.set_owner(caller.name());
}

class Reader {
 public:
  void Take(v1::ExportRecord record) {
    if (end_) throw Invalid("more follows the export's end. Post one export at a time.");
    switch (record.kind_case()) {
      case v1::ExportRecord::kGpubenchExport:
        if (record.gpubench_export() == records::kExportVersion) return;
        throw Invalid("a newer gpubench wrote this export. Upgrade the daemon.");
      case v1::ExportRecord::kFile:
        return TakeFile(record.file());
      case v1::ExportRecord::kEnd:
        end_ = record.end();
        return;
      case v1::ExportRecord::kRun:
        CheckRun(record.run());
        runs_.push_back({.run = record.run()});
        names_.clear();
        return;
      default:
        if (runs_.empty()) throw Invalid("this record belongs to no run.");
        return TakePart(std::move(record), runs_.back());
    }
  }

  std::vector<v1::Run> Store(Intake& intake, const access::Caller& caller) {
    if (end_ != runs_.size()) throw Invalid("the export is cut short. Write it again.");
    std::set<std::int64_t> ids;
    for (storage::WholeRun& whole : runs_) {
      v1::Run& run = whole.run;
      Adopt(whole, caller);
      if (whole.current.size() != run.progress().done())
        throw Invalid("run {} lacks some of its results. Write the export again.", run.id());
      // A run whose baseline is not in the export has none. Its diff would otherwise call every
      // case added, and pass.
      if (!run.baseline().paired() && run.baseline().run_id() != 0 &&
          !ids.contains(run.baseline().run_id())) {
        run.add_notices(
            fmt::format("Its baseline, {}, was not exported with it.", run.baseline().ref()));
        run.clear_baseline();
      }
      ids.insert(run.id());
    }
    if (caller.Has(v1::ROLE_RUN)) intake.sources.Put(files_);
    for (const storage::WholeRun& whole : runs_) {
      intake.sources.Checked(whole.spec.sources());
      intake.sources.Checked(whole.spec.against().sources());
    }
    // A uid that is known gives the run that has it, which may be of any project.
    return storage::InsertWholeRuns(intake.db, std::move(runs_), nullptr,
                                    [&](const v1::Run& run) { caller.RequireRun(run); });
  }

 private:
  void TakeFile(const v1::ExportRecord::Piece& piece) {
    file_ += piece.data();
    if (!piece.last()) return;
    const std::string digest = Digest(file_);
    files_[digest] = std::exchange(file_, {});
  }

  void TakePart(v1::ExportRecord record, storage::WholeRun& whole) {
    if (record.has_spec()) whole.spec = record.spec();
    if (record.has_profile()) whole.profiles[v1::SIDE_CURRENT] += record.profile().data();
    if (record.has_baseline_profile())
      whole.profiles[v1::SIDE_BASELINE] += record.baseline_profile().data();
    if (!record.has_result() && !record.has_baseline_result()) return;
    const bool own = record.has_result();
    v1::CaseResult& result = own ? *record.mutable_result() : *record.mutable_baseline_result();
    CheckResult(result);
    if (!names_.emplace(own, result.name()).second) throw Invalid("the run has this case twice.");
    (own ? whole.current : whole.baseline).push_back(std::move(result));
  }

  std::vector<storage::WholeRun> runs_;
  std::set<std::pair<bool, std::string>> names_;
  std::string file_;
  storage::Contents files_;
  std::optional<std::size_t> end_;
};

}  // namespace

bool IsExport(std::string_view content) {
  return WithoutMark(content).starts_with(R"({"gpubenchExport":)");
}

std::vector<v1::Run> Restore(Intake& intake, const access::Caller& caller,
                             const std::string& file_name, std::string_view content) {
  Reader reader;
  std::string place = file_name;
  try {
    int number = 0;
    for (std::string_view rest = WithoutMark(content); !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      place = fmt::format("{}: line {}", file_name, ++number);
      line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
      if (line.empty()) continue;
      v1::ExportRecord record;
      const auto parsed =
          google::protobuf::util::JsonStringToMessage({line.data(), line.size()}, &record);
      if (!parsed.ok()) {
        throw Invalid("this is no record that this daemon knows: {}",
                      Abridge(std::string(parsed.message()), 300));
      }
      reader.Take(std::move(record));
    }
    place = file_name;
    return reader.Store(intake, caller);
  } catch (const Error& error) {
    throw Error(error.code(), "{}: {}", place, error.what());
  }
}

}  // namespace gpubench::ingest
