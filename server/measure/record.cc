#include "server/measure/record.h"

#include <algorithm>

#include "server/analysis/rounds.h"
#include "server/analysis/stopping.h"
#include "server/analysis/tail.h"

namespace gpubench::measure {
void AskForSignalOutputs(const CaseState& state, const Group& group,
                         wire::SampleRequest::Turn& turn) {
  for (const std::uint32_t index : state.plan.program.buffers()) {
    const auto reads_it = [&](const Signal& signal) {
      return std::ranges::count(signal.outputs, group.buffers[index].name()) > 0;
    };
    if (std::ranges::any_of(state.plan.signals, reads_it)) turn.add_reduce(index);
  }
}

void RecordRound(const wire::SampleRequest& request, const wire::SampleReply& reply,
                 const CaseStates& loaded, const Group& group, const v1::Calibration& calibration) {
  std::vector<std::vector<double>> samples(loaded.size());
  std::vector<std::map<std::string, Seconds>> kernels(loaded.size());
  for (CaseState* state : loaded) state->record.outputs.emplace_back();
  for (int order = 0; order < request.turns_size(); ++order) {
    const wire::SampleRequest::Turn& asked = request.turns(order);
    const wire::SampleReply::Turn& taken = reply.turns().at(order);
    CaseState& state = *loaded[asked.program()];
    for (int i = 0; i < asked.reduce_size(); ++i) {
      state.record.outputs.back()[group.buffers[asked.reduce(i)].name()] = taken.reductions().at(i);
    }
    if (asked.samples() == 0) continue;
    v1::Turn& turn = state.record.turns.emplace_back();
    turn.set_side(state.plan.side);
    turn.set_round(state.record.count);
    turn.set_order(order);
    turn.set_launches(asked.launches());
    turn.set_throttled(!reply.state().throttle_reasons().empty());
    *turn.mutable_seconds() = taken.seconds();
    *turn.mutable_clock_hz() = taken.clock_hz();
    state.record.turns_with_host += taken.includes_host() ? 1 : 0;
    std::ranges::copy(taken.seconds(), std::back_inserter(samples[asked.program()]));
    for (int i = 0; i < taken.seconds_size(); ++i) {
      if (i >= taken.was_preempted_size() || !taken.was_preempted(i))
        state.record.undisturbed_samples.push_back(taken.seconds(i));
    }
    for (const auto& [name, seconds] : taken.kernel_seconds())
      kernels[asked.program()][name] += Seconds(seconds);
  }
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    Record& record = loaded[i]->record;
    const double tick = calibration.tick_seconds() / record.turns.back().launches();
    const analysis::RoundValue value = analysis::ValueOfRound(samples[i], tick);
    for (auto& [name, time] : kernels[i]) time /= static_cast<double>(samples[i].size());
    record.rounds.push_back({.time = Seconds(value.mean),
                             .samples = samples[i].size(),
                             .capped = value.capped,
                             .uncapped_time = Seconds(analysis::Mean(samples[i])),
                             .state = reply.state(),
                             .kernels = std::move(kernels[i])});
  }
}

void LookForTail(CaseState& state, std::span<CaseState> cases) {
  const Record& record = state.record;
  if (state.counts_tail() || std::cmp_less(record.rounds.size(), analysis::kMinRounds / 2)) return;
  const CaseState* reference = ReferenceOf(state.plan.side, cases);
  const std::vector<double>& samples = record.undisturbed_samples;
  const auto tail_of = [](const std::vector<double>& own) {
    return own.empty() ? 1 : analysis::SteadyTail(own, analysis::Median(own));
  };
  if (!analysis::IsOwnTail(tail_of(samples), reference != nullptr
                                                 ? tail_of(reference->record.undisturbed_samples)
                                                 : 1))
    return;
  // The mean of the rounds is geometric, and would hide a tail that only some of them have.
  state.scrutiny.least_samples = analysis::SamplesToHoldTail(samples);
  throw StartAgain();
}

}  // namespace gpubench::measure
