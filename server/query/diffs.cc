// Choosing the two sides of a diff, and gathering the evidence for it.
#include <algorithm>
#include <map>
#include <mutex>

#include "proto/common/error.h"
#include "proto/common/words.h"
#include "server/analysis/diff.h"
#include "server/common/throttle.h"
#include "server/query/past.h"
#include "server/query/queries.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "storage/results.h"

namespace gpubench::query {
namespace {

using Results = std::vector<v1::CaseResult>;

// What the current run is compared with.
struct Other {
  std::optional<v1::Run> run;
  // Whether the current run holds the baseline's results itself.
  bool paired = false;
  std::vector<std::string> notices;
};

Other OwnBaseline(storage::Database& db, const access::Caller& caller, const v1::Run& current) {
  if (!current.has_baseline()) {
    throw Invalid("Run {} was not measured against anything. Name a baseline, such as previous.",
                  current.id());
  }
  const v1::Baseline& baseline = current.baseline();
  const std::optional<v1::Run> run = storage::FindRun(db, baseline.run_id());
  if (run) caller.RequireRun(*run);
  // Or every case would be added, and the gate would pass.
  if (!run && baseline.run_id() != 0 && !baseline.paired()) {
    throw Error(Code::kNotFound, "The baseline of run {}, run {}, has been pruned. Name another.",
                current.id(), baseline.run_id());
  }
  return {run, baseline.paired(), {baseline.notices().begin(), baseline.notices().end()}};
}

Other NamedBaseline(storage::Database& db, const access::Caller& caller, const v1::Run& current,
                    const Results& results, const v1::DiffRunsRequest& request) {
  try {
    const v1::GitContext git = request.baseline().starts_with("branch:")
                                   ? storage::SpecOf(db, current.id()).git()
                                   : current.git();
    const records::ResolvedBaseline found =
        records::ResolveBaseline(db, caller, request.baseline(), current, git);
    // The run may have been measured beside this very baseline, which is the better evidence.
    Other other{found.run,
                current.baseline().paired() && current.baseline().run_id() == found.run.id()};
    if (!found.notice.empty()) other.notices.push_back(found.notice);
    if (other.paired) return other;
    const records::ResolvedBaseline fullest =
        records::FullestOfCommit(db, request.baseline(), found.run, current, results);
    other.run = fullest.run;
    if (!fullest.notice.empty()) other.notices.push_back(fullest.notice);
    return other;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !request.allow_missing_baseline()) throw;
    return {.notices = {records::NoBaseline(error)}};
  }
}

Results StoredBaseline(storage::Database& db, const v1::Run& baseline, const v1::Run& current,
                       const Results& current_results, analysis::DiffOptions& options) {
  Results results = storage::FindResults(db, {.run_id = baseline.id()}).results;
  // Or every case would read as added, and pass the gate.
  if (!storage::FindRun(db, baseline.id()))
    throw Error(Code::kNotFound, "The baseline, run {}, has just been pruned.", baseline.id());
  JoinPast(db, baseline, results, current, current_results, options);
  options.can_remeasure = !baseline.posted() && !current.posted();
  options.same_inputs =
      !options.can_remeasure || baseline.config().seed() == current.config().seed();
  return results;
}

// A post's labels are where it says which driver or toolkit it had.
void NoteLabels(const v1::Run& baseline, const v1::Run& current, v1::DiffSummary& summary) {
  for (const auto& [key, value] :
       std::map<std::string, std::string>(current.labels().begin(), current.labels().end())) {
    const auto before = baseline.labels().find(key);
    if (before == baseline.labels().end() || before->second == value) continue;
    summary.add_notices(fmt::format("The label {} differs: {} in the baseline, {} now.", key,
                                    before->second, value));
  }
}

// A run that was cut short may lack the very case that got worse.
void FailIfIncomplete(const v1::Run& run, v1::DiffSummary& summary) {
  if (run.state() == v1::RUN_STATE_FINISHED) return;
  const std::string reason =
      fmt::format("run {} {} after {} of {} cases", run.id(),
                  run.state() == v1::RUN_STATE_FAILED ? "failed" : "was cancelled",
                  run.progress().done(), run.progress().total());
  summary.add_notices(fmt::format("This diff is incomplete: {}.", reason));
  summary.mutable_gate()->add_reasons(reason);
  summary.mutable_gate()->set_passed(false);
}

}  // namespace

v1::DiffRunsResponse Queries::DiffRuns(const access::Caller& caller,
                                       const v1::DiffRunsRequest& request) {
  records::CheckThreshold(request.threshold());
  static Throttle throttle;
  const std::scoped_lock turn(throttle);
  const v1::Run current = records::ResolveRun(db_, caller, request.current());
  records::RequireEnded(current);
  const Results now = storage::FindResults(db_, {.run_id = current.id()}).results;
  const Other other = request.baseline().empty()
                          ? OwnBaseline(db_, caller, current)
                          : NamedBaseline(db_, caller, current, now, request);

  analysis::DiffOptions options{
      .paired = other.paired,
      .strict = request.strict(),
      .baseline_missing = !other.paired && !other.run,
      .shards_overlap = other.paired && current.baseline().shards_overlap()};
  if (current.config().has_threshold() && (other.paired || request.baseline().empty()))
    options.threshold = current.config().threshold();
  if (request.has_threshold()) options.threshold = request.threshold();
  Results before;
  if (other.paired) {
    before = storage::FindResults(db_, {.run_id = current.id(), .side = v1::SIDE_BASELINE}).results;
  } else if (other.run) {
    records::RequireComparable(*other.run, current, request.force());
    before = StoredBaseline(db_, *other.run, current, now, options);
  }

  v1::DiffRunsResponse response = analysis::Diff(before, now, options);
  v1::DiffSummary& summary = *response.mutable_summary();
  *summary.mutable_current() = current;
  if (other.run) *summary.mutable_baseline() = *other.run;
  summary.mutable_notices()->Add(other.notices.begin(), other.notices.end());
  if (other.run && !other.paired) NoteLabels(*other.run, current, summary);
  FailIfIncomplete(current, summary);
  if (other.run && !other.paired) FailIfIncomplete(*other.run, summary);
  return response;
}

}  // namespace gpubench::query
