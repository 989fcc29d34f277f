#include "server/measure/in_workers.h"

#include <algorithm>
#include <map>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/measure/checks.h"
#include "server/measure/flaky_baseline.h"
#include "server/measure/kernel_times.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/metrics.h"
#include "server/measure/sampler.h"
#include "server/measure/tools.h"
#include "server/measure/warnings.h"

namespace gpubench::measure {
namespace {

void TakeSteps(GroupWorkers& workers) {
  workers.settings().stepped("checking");
  RetryFlakyBaselines([&] { CheckEachAlone(workers); });
  RetryFlakyBaselines([&] { CompareSides(workers); });
  if (workers.settings().config.goal() != v1::GOAL_MEASURE ||
      std::ranges::none_of(workers.cases(), &CaseState::timed))
    return RetryFlakyBaselines([&] { CheckOnFreshInputs(workers, {}); });
  const auto quiet = workers.lease().Quiet();
  Sampler sampler(workers);
  workers.settings().stepped("warming up");
  TakeRounds(sampler, sampler.pairs(), workers.context());
  workers.settings().stepped("checking on fresh inputs");
  RetryFlakyBaselines(
      [&] { CheckOnFreshInputs(workers, std::bind_front(&Sampler::Exercise, &sampler)); });
}

// The loop ends because each new start follows the end of a case. A worker may also be lost once
// with no case to blame, and a second such loss is an Error.
void TakeStepsUntilNoneFails(GroupWorkers& workers) {
  while (true) {
    try {
      return TakeSteps(workers);
    } catch (const StartAgain&) {
      for (CaseState& state : workers.cases()) {
        state.DiscardRecord();
        state.failures = 0;
      }
    }
  }
}

void AddTiming(CaseState& state, std::span<CaseState> cases, pool::Lease& lease) {
  v1::CaseResult& result = state.result;
  result.set_timer(state.plan.program.timer());
  result.set_stop_reason(state.record.stop_reason);
  *result.mutable_conditions()->mutable_calibration() = lease.Calibration();
  AddTimeMetrics(state, ReferenceOf(state.plan.side, cases), lease.device(), lease.Calibration());
  AddKernelTimes(state);
  AddConditions(state);
  WarnIfShared(result, state.record, lease);
  result.mutable_turns()->Add(state.record.turns.begin(), state.record.turns.end());
}

// A reference that the selection left out has no result, so the cases that it serves carry its
// failure.
void AddFailedReferences(CaseState& state, std::span<CaseState> cases) {
  constexpr std::size_t kMaxMessageBytes = 1000;
  for (const CaseState& other : cases) {
    if (other.plan.reported || other.plan.side != state.plan.side ||
        !(IsFailure(other.result.status()) || other.result.unlaunchable()))
      continue;
    v1::CaseResult& failed = *state.result.add_failed_references();
    failed.set_name(other.result.name());
    failed.set_status(other.result.status());
    failed.set_message(Abridge(other.result.message(), kMaxMessageBytes));
    failed.set_unlaunchable(other.result.unlaunchable());
  }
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

}  // namespace

Results MeasureInWorkers(const GroupContext& context) {
  const auto& [group, cases, lease, settings] = context;
  if (settings.config.goal() == v1::GOAL_MEASURE) lease.Calibration();
  GroupWorkers workers(context);
  TakeStepsUntilNoneFails(workers);
  ReinstateFlakyBaselines(cases);
  if (settings.config.sanitizer() != v1::SANITIZER_UNSPECIFIED) Sanitize(workers);
  Profiles profiles = settings.config.goal() == v1::GOAL_PROFILE ? Profile(workers) : Profiles();
  workers.Clear();

  for (CaseState& state : cases) {
    *state.result.mutable_conditions()->mutable_device() = lease.device();
    if (state.live() && !state.record.rounds.empty()) AddTiming(state, cases, lease);
    if (const WorkerSession* session = workers.SessionOf(state)) session->Conclude(state);
    if (!state.live() || !state.plan.reported) continue;
    WarnIfImprecise(state, settings.config);
    AddSignals(state, group);
    AddOutputSummaries(state, group);
    WarnIfUnchecked(state, cases);
  }
  Results results = CollectResults(group, cases);
  results.profiles = std::move(profiles);
  return results;
}

Results CollectResults(const Group& group, std::span<CaseState> cases) {
  Results results;
  for (CaseState& state : cases) {
    if (!state.plan.reported) continue;
    if (state.was_killed) state.result.set_lacked_memory(true);
    if (state.live()) {
      KindOf(state.plan).add_resources(state, group);
      AddFailedReferences(state, cases);
      state.result.set_status(v1::CASE_STATUS_OK);
    }
    (state.plan.side == v1::SIDE_CURRENT ? results.current : results.baseline)
        .push_back(std::move(state.result));
  }
  MarkBest(results.current);
  return results;
}

}  // namespace gpubench::measure
