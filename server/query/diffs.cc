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

using Results = std::vector<analysis::Listed>;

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
        records::FullestOfCommit(db, request.baseline(), found.run, current, NamesOf(results));
    other.run = fullest.run;
    if (!fullest.notice.empty()) other.notices.push_back(fullest.notice);
    return other;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !request.allow_missing_baseline()) throw;
    return {.notices = {records::NoBaseline(error)}};
  }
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

void NoteIfCutShort(const v1::Run& run, analysis::DiffOptions& options) {
  if (run.state() == v1::RUN_STATE_FINISHED) return;
  options.cut_short.push_back(
      fmt::format("run {} {} after {} of {} cases", run.id(),
                  run.state() == v1::RUN_STATE_FAILED ? "failed" : "was cancelled",
                  run.progress().done(), run.progress().total()));
}

analysis::DiffResult DiffOf(storage::Database& db, const storage::ResultReader& read,
                            const access::Caller& caller, const v1::Run& current,
                            const v1::DiffRunsRequest& request) {
  const Results now = ListSide(db, current.id(), v1::SIDE_CURRENT);
  const Other other = request.baseline().empty() ? OwnBaseline(db, caller, current)
                                                 : NamedBaseline(db, caller, current, now, request);
  analysis::DiffOptions options{
      .paired = other.paired,
      .rules = analysis::RulesOf(request),
      .baseline_missing = !other.paired && !other.run,
      .shards_overlap = other.paired && current.baseline().shards_overlap()};
  if (current.config().has_threshold() && (other.paired || request.baseline().empty()))
    options.threshold = current.config().threshold();
  if (request.has_threshold()) options.threshold = request.threshold();
  if (!options.rules.metrics.empty() && !current.posted())
    options.is_shard = storage::SpecOf(db, current.id()).selection().shard().count() > 1;
  NoteIfCutShort(current, options);
  Results before;
  if (other.paired) {
    before = ListSide(db, current.id(), v1::SIDE_BASELINE);
  } else if (other.run) {
    records::RequireComparable(*other.run, current, request.force());
    NoteIfCutShort(*other.run, options);
    options.can_remeasure = !other.run->posted() && !current.posted();
    options.same_inputs = HaveSameInputs(*other.run, current);
    before = ListBaseline(db, *other.run, current, now, options);
  }

  analysis::DiffResult diff = analysis::Diff(before, now, read, options);
  v1::DiffSummary& summary = diff.summary;
  *summary.mutable_current() = current;
  if (other.run) *summary.mutable_baseline() = *other.run;
  summary.mutable_notices()->Add(other.notices.begin(), other.notices.end());
  if (other.run && !other.paired) NoteLabels(*other.run, current, summary);
  for (const std::string& reason : options.cut_short)
    summary.add_notices(fmt::format("This diff is incomplete: {}.", reason));
  *summary.mutable_gate()->mutable_fail_on() = request.fail_on();
  // A name that is misspelt has failed the gate. But a case that did not run may have that metric.
  if (current.progress().failed() + current.progress().identical() == 0 &&
      current.state() == v1::RUN_STATE_FINISHED && !summary.gate().passed() && !options.is_shard)
    records::CheckFailOn(request.fail_on(), diff.metrics);
  return diff;
}

}  // namespace

analysis::DiffResult Queries::DiffRuns(const access::Caller& caller,
                                       const v1::DiffRunsRequest& request) {
  records::CheckThreshold(request.threshold());
  records::CheckFailOn(request.fail_on(), {request.fail_on().begin(), request.fail_on().end()});
  // A run whose end could not be stored has ended all the same.
  const v1::Run current = live_.Refreshed(records::ResolveRun(db_, caller, request.current()));
  records::RequireEnded(current);
  static Throttle throttle;
  const std::scoped_lock turn(throttle);
  analysis::DiffResult diff;
  storage::InSnapshot(db_, [&](const storage::ResultReader& read) {
    // Finds it again, in case it has been pruned meanwhile.
    v1::RunRef ref;
    ref.set_ref(std::to_string(current.id()));
    records::ResolveRun(db_, caller, ref);
    diff = DiffOf(db_, read, caller, current, request);
  });

  return diff;
}

}  // namespace gpubench::query
