#include "client/commands/presenter.h"

#include <algorithm>
#include <set>
#include <utility>

#include "client/checkout/revision.h"
#include "client/commands/flags.h"
#include "client/commands/views.h"
#include "client/format/text.h"
#include "client/rpc/runs.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/units.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using Value = const std::string&;

template <typename Case>
void KeepBest(bool per_variant, google::protobuf::RepeatedPtrField<Case>& cases,
              google::protobuf::RepeatedPtrField<std::string>& notices) {
  const std::size_t all = cases.size();
  if (per_variant && std::ranges::none_of(cases, &Case::best_of_variant) &&
      std::ranges::any_of(cases, &Case::best))
    return notices.Add("Release 0.1.0 did not mark each variant's best, so all cases are shown.");
  cases.erase(std::remove_if(cases.begin(), cases.end(),
                             std::not_fn(per_variant ? &Case::best_of_variant : &Case::best)),
              cases.end());
  notices.Add(fmt::format("--best{} shows {} of {}: {} fastest at each shape.",
                          per_variant ? "-per-variant" : "", cases.size(), Count(all, "case"),
                          per_variant ? "each variant's" : "the"));
}

// Says which of the metrics that were asked for no case has.
template <typename Case>
MoreMetrics CheckedMetrics(const google::protobuf::RepeatedPtrField<std::string>& asked,
                           const google::protobuf::RepeatedPtrField<Case>& cases) {
  if (asked.empty()) return {};
  std::set<std::string> known;
  for (const Case& item : cases) {
    for (const auto& metric : item.metrics()) known.insert(metric.name());
  }
  for (const std::string& name : asked) {
    if (known.contains(name)) continue;
    Say("--metrics: " + Printable(UnknownName("metric", name, "metrics of these cases",
                                              {known.begin(), known.end()})));
  }
  return {asked.begin(), asked.end()};
}

// A CI system takes JUnit and HTML for the whole outcome, so those keep every case.
Report Completed(Report part, const Report& whole, Connection& daemon, const v1::View& view) {
  part.junit = whole.junit;
  part.html = [&daemon, view] { return ReadReport(daemon, view); };
  return part;
}

}  // namespace

Flag Presenter::BaselineFlag(std::string names, std::string value, std::string help) {
  return {std::move(names), std::move(value), std::move(help),
          [this](Value ref) { request_.set_baseline(ref); }};
}

FlagGroup Presenter::VerdictFlags(std::vector<Flag> own) {
  own.insert(
      own.end(),
      {{"--threshold", "PERCENT", "The smallest change that matters, as in 2%",
        [this](Value text) { request_.set_threshold(ParsePercent(text)); }},
       {"--gate", "", "Exit with 1 if a case regressed or broke, or nothing could be compared",
        [this](Value) { gate_ = true; }},
       NamesFlag("--fail-on", "LIST",
                 "As --gate, and also on terms, outputs, removed, inconclusive,\nor a metric such "
                 "as spills, registers or memory",
                 *request_.mutable_fail_on()),
       {"--strict", "", "As --fail-on terms,outputs,removed,inconclusive",
        [this](Value) { request_.set_strict(true); }},
       {"--allow-missing-baseline", "", "If there is no such baseline, count every case as added",
        [this](Value) { request_.set_allow_missing_baseline(true); }}});
  return {"Verdicts", std::move(own)};
}

FlagGroup Presenter::OutputFlags() {
  FlagGroup group = output_.CaseFlags();
  group.flags.push_back({"--best", "", "Show only the fastest variant and tuning at each shape",
                         [this](Value) { best_ = true; }});
  group.flags.push_back({.names = "--best-per-variant",
                         .help = "Show only each variant's fastest tuning at each shape",
                         .set = [this](Value) { best_ = per_variant_ = true; },
                         .excludes = {"--best"}});
  group.flags.push_back(
      NamesFlag("--metrics", "LIST", "Also show these metrics, as in memory,registers", metrics_));
  return group;
}

FlagGroup Presenter::StoredRunFlags() {
  FlagGroup group = VerdictFlags({BaselineFlag(
      "--against", "REF", "Compare with this stored run (default: the run's own baseline)")});
  group.flags.push_back({.names = "--results",
                         .help = "Print a run's results, and not its diff or its searches",
                         .set = [this](Value) { results_ = true; },
                         .excludes = {"--against", "--threshold", "--gate", "--fail-on", "--strict",
                                      "--allow-missing-baseline"}});
  return group;
}

Gating Presenter::gating() const {
  if (request_.strict()) return Gating::kStrict;
  return gate_ || !request_.fail_on().empty() ? Gating::kGate : Gating::kNone;
}

bool Presenter::NeedsDiff() const { return gate_ || request_.ByteSizeLong() > 0; }

void Presenter::RequireBaselineForVerdicts(std::string_view example) const {
  if (!NeedsDiff() || !request_.baseline().empty()) return;
  throw Invalid(
      "--gate, --fail-on, --strict, --threshold and --allow-missing-baseline need a baseline. Add "
      "--against, as in `--against {}`.",
      example);
}

void Presenter::RequireStoredBaseline() const {
  if (!IsRevision(request_.baseline())) return;
  throw Invalid(
      "{0} names sources and no run, so it has to be measured: `gpubench run --against "
      "{0}`, or `gpubench diff {0} --remeasure`.",
      request_.baseline());
}

ExitCode Presenter::PrintDiff(Connection& daemon, const v1::RunRef& current) const {
  v1::DiffRunsRequest request = request_;
  *request.mutable_current() = current;
  const v1::DiffRunsResponse whole = daemon.Collect(&Stub::DiffRuns, request);
  if (whole.summary().gate().fail_on_size() != request.fail_on_size())
    throw Error(Code::kInternal,
                "This daemon does not know --fail-on. Upgrade it, or use --strict.");
  v1::DiffRunsResponse best;
  if (best_) {
    best = whole;
    KeepBest(per_variant_, *best.mutable_cases(), *best.mutable_summary()->mutable_notices());
  }
  v1::View view = DiffView(whole.summary().current(), request, gating() != Gating::kNone);
  v1::View report = view;
  if (!request.baseline().empty())
    report.mutable_diff()->set_baseline_run(whole.summary().baseline().id());
  const MoreMetrics more = CheckedMetrics(metrics_, whole.cases());
  output_.Emit(Completed(DiffReport(best_ ? best : whole, gating(), more),
                         DiffReport(whole, gating()), daemon, report));
  // A name may lead to another run tomorrow.
  if (!request.baseline().empty() && whole.summary().has_baseline())
    view.mutable_diff()->set_baseline(std::to_string(whole.summary().baseline().id()));
  SayLink(daemon, view);
  if (gating() == Gating::kNone) return ExitCode::kDone;
  Say(DescribeGate(whole.summary().gate()));
  return whole.summary().gate().passed() ? ExitCode::kDone : ExitCode::kFailed;
}

void Presenter::PrintResults(Connection& daemon, const v1::GetRunResponse& results,
                             const v1::GetRunRequest& asked) const {
  const bool shows_searches =
      !results.run().searches().empty() && !results_ && !best_ && !asked.include_logs();
  const auto report = asked.include_samples() ? SamplesReport
                      : shows_searches        ? TuningReport
                                              : ResultsReport;
  v1::GetRunResponse best;
  if (best_) {
    best = results;
    KeepBest(per_variant_, *best.mutable_results(), *best.mutable_run()->mutable_notices());
  }
  v1::View view = ResultsView(results.run());
  view.set_side(asked.side());
  const MoreMetrics more = CheckedMetrics(metrics_, results.results());
  output_.Emit(
      Completed(report(best_ ? best : results, more), report(results, more), daemon, view));
  SayLink(daemon, view);
}

ExitCode Presenter::Print(Connection& daemon, const v1::GetRunResponse& results) const {
  const v1::Run& run = results.run();
  if (NeedsDiff() || (run.has_baseline() && HasEnded(run.state()) && !results_)) {
    return PrintDiff(daemon, RefTo(run));
  }
  PrintResults(daemon, results);
  return ExitCode::kDone;
}

ExitCode Presenter::Conclude(Connection& daemon, const v1::GetRunResponse& results) const {
  const ExitCode of_gate = Print(daemon, results);
  const v1::Run& run = results.run();
  if (run.state() == v1::RUN_STATE_CANCELLED) return ExitCode::kFailed;
  if (run.state() != v1::RUN_STATE_FINISHED) return ExitCode::kFault;
  // A gate lets a case pass that already failed in the baseline.
  if (gating() != Gating::kNone) return of_gate;
  // A search expects some of its trials to fail.
  if (!run.searches().empty())
    return std::ranges::all_of(run.searches(), &v1::Search::has_winner) ? ExitCode::kDone
                                                                        : ExitCode::kFailed;
  return run.progress().failed() > 0 ? ExitCode::kFailed : ExitCode::kDone;
}

}  // namespace gpubench::client
