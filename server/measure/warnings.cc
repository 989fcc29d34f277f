#include "server/measure/warnings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "proto/common/words.h"
#include "server/analysis/statistics.h"
#include "server/measure/kinds/kind.h"

namespace gpubench::measure {
namespace {

void AddDeviceState(const Record& record, v1::CaseResult& result) {
  v1::Conditions& conditions = *result.mutable_conditions();
  std::set<std::string> reasons;
  int throttled = 0;
  for (const Round& round : record.rounds) {
    reasons.insert(round.state.throttle_reasons().begin(), round.state.throttle_reasons().end());
    if (!round.state.throttle_reasons().empty()) ++throttled;
    if (round.state.has_other_processes()) {
      conditions.set_other_processes(
          std::max(conditions.other_processes(), round.state.other_processes()));
    }
  }
  conditions.mutable_throttle_reasons()->Add(reasons.begin(), reasons.end());
  if (throttled > 0) {
    Warn(result, v1::Warning::KIND_THROTTLED,
         fmt::format(
             "The GPU held its clocks down ({}) during {} of {} rounds. Compare this time only "
             "with one that is measured beside it, with --against.",
             fmt::join(reasons, ", "), throttled, record.rounds.size()));
  }
}

void AddOutliers(CaseState& state) {
  const Record& record = state.record;
  v1::CaseResult& result = state.result;
  double samples = 0;
  double capped = 0;
  Seconds time{};
  Seconds uncapped_time{};
  for (const Round& round : record.rounds) {
    samples += static_cast<double>(round.samples);
    capped += static_cast<double>(round.capped);
    time += round.time;
    uncapped_time += round.uncapped_time;
  }
  result.set_capped_share(capped / samples);
  if (state.counts_tail()) {
    Warn(result, v1::Warning::KIND_OUTLIERS,
         "Some of its launches are far slower than the rest, again and again, so its time includes "
         "them in full. Look at `show --samples`.");
  } else if (result.capped_share() > 0.15 && uncapped_time > 1.05 * time) {
    Warn(
        result, v1::Warning::KIND_OUTLIERS,
        "Many samples were far slower than the rest and were capped, so the time leaves out a slow "
        "tail. Look at `show --samples`.");
  }
}

}  // namespace

void AddConditions(CaseState& state) {
  std::vector<double> clocks;
  for (const v1::Turn& turn : state.record.turns)
    std::ranges::copy(turn.clock_hz(), std::back_inserter(clocks));
  if (!clocks.empty()) state.result.mutable_conditions()->set_clock_hz(analysis::Median(clocks));
  AddDeviceState(state.record, state.result);
  AddOutliers(state);
}

void WarnIfImprecise(CaseState& state, const v1::RunConfig& config) {
  if (!config.has_precision() || state.record.stop_reason != v1::STOP_REASON_BUDGET) return;
  Warn(
      state.result, v1::Warning::KIND_IMPRECISE,
      fmt::format("The budget ran out before the precision of {:g}% was reached. Raise --max-time.",
                  config.precision() * 100));
}

void WarnIfUnchecked(CaseState& state, std::span<CaseState> cases) {
  const Case& plan = state.plan;
  const bool has_outputs =
      plan.leaf_tolerance ? !state.checked_outputs.at(0).empty() : !plan.compared.empty();
  const CaseState* reference = ReferenceOf(plan.side, cases);
  const bool has_peer =
      !plan.leaf_tolerance || (reference != nullptr && reference->plan.leaf_tolerance);
  if (!has_outputs || !has_peer) state.result.clear_reference();
  if (state.judged || !state.result.reference().empty()) return;
  std::string why = "it has no reference at this shape. Name one with `reference`.";
  if (!has_outputs) why = KindOf(plan).no_output;
  for (const CaseState& other : cases) {
    if (!has_outputs || other.plan.side != plan.side || !other.plan.reference_rank || other.live())
      continue;
    const std::string& message = other.result.message();
    why = fmt::format("its reference {} ended as {}: {}", other.result.variant(),
                      Word(other.result.status()), message.substr(0, message.find('\n')));
    if (other.lacks_compiler()) {
      Warn(state.result, v1::Warning::KIND_NO_COMPILER,
           "No gate passes while the daemon's host lacks a compiler for its reference. Run "
           "`gpubench doctor`.");
    }
    break;
  }
  Warn(state.result, v1::Warning::KIND_UNCHECKED, "Its values are unchecked, because " + why);
}

void WarnIfShared(v1::CaseResult& result, const Record& record, const pool::Lease& lease) {
  const auto shared = std::ranges::count_if(
      record.rounds, [](const Round& round) { return round.state.other_processes() > 0; });
  if (shared == 0 && !lease.occupied()) return;
  if (shared == 0) result.mutable_conditions()->set_other_processes(1);
  Warn(result, v1::Warning::KIND_OTHER_PROCESS,
       fmt::format("Another process held this GPU {}. A desktop counts as one. Run it again when "
                   "the GPU is idle.",
                   shared == 0
                       ? "when the case began"
                       : fmt::format("during {} of {} rounds", shared, record.rounds.size())));
}

void WarnIfTimedOnFreshValues(CaseState& state) {
  if (!state.scrutiny.needs_fresh_values) return;
  Warn(state.result, v1::Warning::KIND_FRESH_VALUES,
       fmt::format("{} faster when repeated on the same inputs, as a cache would be. So this is "
                   "the time of single cold launches, each on new values.",
                   state.scrutiny.is_suspect ? "It is" : "The other side is"));
}

}  // namespace gpubench::measure
