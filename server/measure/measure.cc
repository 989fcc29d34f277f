#include "server/measure/measure.h"

#include <algorithm>
#include <map>

#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/measure/checks.h"
#include "server/measure/metrics.h"
#include "server/measure/sampler.h"
#include "server/measure/tools.h"
#include "server/measure/warnings.h"

namespace gpubench::measure {
namespace {

// A GPU worker keeps its process through all rounds, and a process could favour one side. So a
// change counts once the next worker has seen it too.
void ConfirmChanges(GroupWorkers& workers, Sampler& sampler) {
  constexpr int kMostWorkers = 3;
  std::vector<v1::Verdict> before(sampler.Changes().size());
  const auto confirmed = [](v1::Verdict now, v1::Verdict earlier) {
    return now == v1::VERDICT_UNSPECIFIED || now == earlier;
  };
  for (int worker = 1;
       worker < kMostWorkers && !std::ranges::equal(sampler.Changes(), before, confirmed);
       ++worker) {
    before = sampler.Changes();
    workers.EndNativeWorker();
    sampler.WarmUp();
    sampler.SampleUntilPrecise();
  }
}

void TakeSteps(GroupWorkers& workers) {
  CheckEachAlone(workers);
  CompareSides(workers);
  if (workers.settings().config.goal() != v1::GOAL_MEASURE ||
      std::ranges::none_of(workers.cases(), &CaseState::timed)) {
    CheckOnFreshInputs(workers, {});
    return;
  }
  const auto quiet = workers.lease().Quiet();
  Sampler sampler(workers);
  sampler.WarmUp();
  sampler.SampleUntilPrecise();
  if (!pool::IsCpu(workers.lease().device())) ConfirmChanges(workers, sampler);
  sampler.ConfirmPythonChanges();
  CheckOnFreshInputs(workers, [&](const CaseStates& loaded) { sampler.Exercise(loaded); });
}

// Or a change that needs more memory than there is would pass any gate.
void FailIfOnlyTheBaselineFits(CaseState& state, std::span<CaseState> cases) {
  if (state.plan.side == v1::SIDE_CURRENT && state.plan.interpreter && !state.first_call &&
      state.result.status() == v1::CASE_STATUS_SKIPPED && BaselineOf(state, cases) != nullptr) {
    state.End(v1::CASE_STATUS_CRASHED, "The baseline ran. " + state.result.message());
  }
}

void AddTiming(CaseState& state, std::span<CaseState> cases, pool::Lease& lease) {
  v1::CaseResult& result = state.result;
  result.set_timer(state.plan.program.timer());
  result.set_stop_reason(state.record.stop_reason);
  *result.mutable_conditions()->mutable_calibration() = lease.Calibration();
  AddTimeMetrics(state, ReferenceOf(state.plan.side, cases), lease.device(), lease.Calibration());
  AddConditions(state);
  WarnIfShared(result, state.record, lease);
  result.mutable_turns()->Add(state.record.turns.begin(), state.record.turns.end());
}

void MarkBest(std::vector<v1::CaseResult>& results) {
  std::map<v1::Timer, v1::CaseResult*> best;
  const auto time_of = [](const v1::CaseResult& result) {
    return analysis::FindMetric(result, "time");
  };
  for (v1::CaseResult& result : results) {
    if (time_of(result) == nullptr) continue;
    v1::CaseResult*& leader = best[result.timer()];
    if (leader == nullptr || time_of(result)->value() < time_of(*leader)->value()) leader = &result;
  }
  for (const auto& [timer, result] : best) result->set_best(true);
}

Results Collect(const Group& group, std::vector<CaseState>& cases) {
  Results results;
  for (CaseState& state : cases) {
    if (!state.plan.reported) continue;
    if (state.live()) {
      AddResourceMetrics(state, group);
      state.result.set_status(v1::CASE_STATUS_OK);
    }
    const std::string& compiler =
        state.first_call ? state.first_call->versions() : state.built.result.compiler();
    if (!compiler.empty()) state.result.mutable_conditions()->set_compiler(compiler);
    (state.plan.side == v1::SIDE_CURRENT ? results.current : results.baseline)
        .push_back(std::move(state.result));
  }
  MarkBest(results.current);
  return results;
}

}  // namespace

bool NeedsDevice(const Group& group, std::span<const Built> builds) {
  return std::ranges::any_of(Enter(group, builds), [](const CaseState& state) {
    return state.live() && state.plan.reported;
  });
}

Results ReportBuilds(const Group& group, std::span<const Built> builds) {
  std::vector<CaseState> cases = Enter(group, builds);
  return Collect(group, cases);
}

Results MeasureGroup(const Group& group, std::span<const Built> builds, pool::Lease& lease,
                     const Settings& settings) {
  std::vector<CaseState> cases = Enter(group, builds);
  if (settings.config.goal() == v1::GOAL_MEASURE) lease.Calibration();
  GroupWorkers workers({group, cases, lease, settings});
  // This ends, since every new start but one has a case fewer.
  for (bool done = false; !done;) {
    try {
      TakeSteps(workers);
      done = true;
    } catch (const StartAgain&) {
      for (CaseState& state : cases) state.record = {};
    }
  }
  if (settings.config.sanitizer() != v1::SANITIZER_UNSPECIFIED) Sanitize(workers);
  Profiles profiles = settings.config.goal() == v1::GOAL_PROFILE ? Profile(workers) : Profiles();
  workers.Clear();

  for (CaseState& state : cases) {
    *state.result.mutable_conditions()->mutable_device() = lease.device();
    FailIfOnlyTheBaselineFits(state, cases);
    if (!state.live() || !state.plan.reported) continue;
    if (!state.record.rounds.empty()) AddTiming(state, cases, lease);
    WarnIfItReturnsAView(state);
    WarnIfImprecise(state, settings.config);
    AddSignals(state, group);
    WarnIfUnchecked(state, cases);
  }
  Results results = Collect(group, cases);
  results.profiles = std::move(profiles);
  return results;
}

}  // namespace gpubench::measure
