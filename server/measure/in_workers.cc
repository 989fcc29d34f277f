#include "server/measure/in_workers.h"

#include <algorithm>
#include <map>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/measure/audit.h"
#include "server/measure/checks.h"
#include "server/measure/flaky_baseline.h"
#include "server/measure/kernel_times.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/metrics.h"
#include "server/measure/peaks.h"
#include "server/measure/sampler.h"
#include "server/measure/tools.h"
#include "server/measure/warnings.h"
#include "server/measure/weak_checks.h"

namespace gpubench::measure {
namespace {

// Takes the rounds of those pairs that need fresh values, or of the others, and audits their cases.
void TimeAndAudit(GroupWorkers& workers, TimedChecks& checks, bool on_fresh_values) {
  Sampler sampler(workers, checks);
  std::vector<Pair> pairs = sampler.pairs();
  std::erase_if(pairs, [&](const Pair& pair) {
    return pair[0]->scrutiny.needs_fresh_values != on_fresh_values;
  });
  if (pairs.empty()) return;
  workers.settings().stepped("warming up");
  TakeRounds(sampler, pairs, workers.context());
  workers.settings().stepped("checking on fresh inputs");
  // One side after the other, since the workers may have room for only one answer.
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    for (const Pair& pair : pairs) {
      for (CaseState* state : pair) {
        RetryFlakyBaselines([&] {
          if (state->plan.side == side && state->live() && !state->record.rounds.empty())
            Audit(workers, checks, *state);
        });
      }
    }
  }
  for (const Pair& pair : pairs) {
    if (on_fresh_values || std::ranges::none_of(pair, [](const CaseState* side) {
          return side->live() && side->scrutiny.is_suspect;
        }))
      continue;
    for (CaseState* side : pair) {
      side->scrutiny.needs_fresh_values = side->live();
      if (side->live()) side->record = side->discarded = {};
    }
  }
}

void TakeSteps(GroupWorkers& workers, TimedChecks& checks) {
  workers.settings().stepped("checking");
  RetryFlakyBaselines([&] { CheckEachAlone(workers, checks.answers()); });
  RetryFlakyBaselines([&] { CompareSides(workers, checks.answers()); });
  const bool measures = workers.settings().config.goal() == v1::GOAL_MEASURE;
  for (CaseState& state : workers.cases()) {
    RetryFlakyBaselines([&] {
      if (state.live() && state.plan.reported && !(measures && state.timed()))
        CheckOnFreshInputs(workers, checks.answers(), state);
    });
  }
  if (!measures || std::ranges::none_of(workers.cases(), &CaseState::timed)) return;
  const auto quiet = workers.lease().Quiet();
  TimeAndAudit(workers, checks, /*on_fresh_values=*/false);
  TimeAndAudit(workers, checks, /*on_fresh_values=*/true);
}

// The loop ends because each new start follows the end of a case, or a finding that is made only
// once. A worker may also be lost once with no case to blame, and a second such loss is an Error.
void TakeStepsUntilNoneFails(GroupWorkers& workers, TimedChecks& checks) {
  while (true) {
    try {
      return TakeSteps(workers, checks);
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
  WarnIfTimedOnFreshValues(state);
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

// Python compiles in its first call. Nothing is checked, since the kernels may not have run.
Results MakeFirstCalls(const GroupContext& context) {
  GroupWorkers workers(context);
  std::map<v1::Side, std::vector<wire::DeviceCode>> code;
  for (CaseState& state : context.cases) {
    while (state.live() && state.plan.Is<PythonKind>() && !state.first_call) {
      try {
        workers.Load({&state}, Buffers::kFresh);
        workers.Ready(0);
      } catch (const StartAgain&) {
        continue;
      }
      const auto& made = state.first_call.value().device_code();
      code[state.plan.side].assign(made.begin(), made.end());
    }
  }
  workers.Clear();
  Results results = CollectResults(context.group, context.cases);
  results.device_code = std::move(code);
  return results;
}

}  // namespace

Results MeasureInWorkers(const GroupContext& context) {
  if (context.settings.config.goal() == v1::GOAL_DISASSEMBLE) return MakeFirstCalls(context);
  const auto& [group, cases, lease, settings] = context;
  if (settings.config.goal() == v1::GOAL_MEASURE) lease.Calibration();
  GroupWorkers workers(context);
  Answers answers(workers);
  TimedChecks checks(workers, answers);
  TakeStepsUntilNoneFails(workers, checks);
  ReinstateFlakyBaselines(cases);
  if (settings.config.sanitizer() != v1::SANITIZER_UNSPECIFIED) Sanitize(workers);
  Profiles profiles = settings.config.goal() == v1::GOAL_PROFILE ? Profile(workers) : Profiles();
  workers.Clear();

  for (CaseState& state : cases) {
    *state.result.mutable_conditions()->mutable_device() = lease.device();
    if (state.live() && !state.record.rounds.empty()) {
      AddTiming(state, cases, lease);
      WarnIfBeyondPeaks(state, group, settings.config.mode());
    }
    if (const WorkerSession* session = workers.SessionOf(state)) session->Conclude(state);
    if (!state.live() || !state.plan.reported) continue;
    WarnIfImprecise(state, settings.config);
    AddSignals(state, group);
    AddOutputSummaries(state, group);
    AddError(state);
    WarnIfUnchecked(state, cases);
    WarnIfWeaklyChecked(state, group, answers.IsRepeatable(state.plan.side));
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
  return results;
}

}  // namespace gpubench::measure
