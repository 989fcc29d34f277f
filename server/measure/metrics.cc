#include "server/measure/metrics.h"

#include <algorithm>
#include <cmath>

#include "proto/common/error.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/common/types.h"
#include "server/measure/tolerance.h"

namespace gpubench::measure {
namespace {

v1::Metric MetricOf(const std::string& name, const std::string& unit, v1::MetricKind kind,
                    v1::Better better) {
  v1::Metric metric;
  metric.set_name(name);
  metric.set_unit(unit);
  metric.set_kind(kind);
  metric.set_better(better);
  return metric;
}

// A metric that is `amounts`, one for each round, over the time of that round.
void AddRate(CaseState& state, const v1::Metric& time, const std::string& name,
             const std::string& unit, std::vector<double> amounts) {
  amounts.resize(std::min<std::size_t>(amounts.size(), time.rounds_size()));
  std::ranges::transform(amounts, time.rounds(), amounts.begin(), std::divides());
  v1::Metric& metric = *state.result.add_metrics() =
      MetricOf(name, unit, v1::METRIC_KIND_DERIVED, v1::BETTER_HIGHER);
  analysis::Summarize(amounts, metric);
  metric.set_floor(std::abs(metric.value()) * time.floor() / time.value());
  if (time.has_threshold()) metric.set_threshold(time.threshold());
}

const wire::Buffer& BufferNamed(const CaseState& state, const Group& group,
                                const std::string& name) {
  return group.buffers[*std::ranges::find(state.plan.program.buffers(), name, [&](std::uint32_t i) {
    return group.buffers[i].name();
  })];
}

// How far the signal moves when each float output that it reads is off by its whole tolerance.
double SignalFloor(const Signal& signal, const CaseState& state, const Group& group, Seconds time,
                   const Reductions& outputs) {
  double floor = 0;
  for (const std::string& name : signal.outputs) {
    const auto own = state.plan.compared.find(name);
    Reductions shifted = outputs;
    wire::Reduction& values = shifted.at(name);
    const wire::Comparison tolerance =
        Resolve(own != state.plan.compared.end() ? own->second : Tolerance(),
                BufferNamed(state, group, name).type(), values);
    // The errors of a sum's terms partly cancel.
    const double terms = std::sqrt(static_cast<double>(values.finite()));
    values.set_sum(values.sum() + tolerance.rtol() * std::abs(values.sum()) +
                   tolerance.atol() * terms);
    values.set_min(values.min() + tolerance.rtol() * std::abs(values.min()) + tolerance.atol());
    values.set_max(values.max() + tolerance.rtol() * std::abs(values.max()) + tolerance.atol());
    floor += std::abs(signal.evaluate(time, shifted) - signal.evaluate(time, outputs));
  }
  return floor;
}

v1::Metric SignalMetric(const Signal& signal, const CaseState& state, const Group& group) {
  const Record& record = state.record;
  const std::vector<Reductions>& outputs =
      record.rounds.empty() ? state.checked_outputs : record.outputs;
  const auto time = [&](std::size_t i) {
    return record.rounds.empty() ? Seconds() : record.rounds[i].time;
  };
  std::vector<double> values(outputs.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = signal.evaluate(time(i), outputs[i]);

  v1::Metric metric = signal.metric;
  metric.set_kind(signal.uses_time ? v1::METRIC_KIND_DERIVED : v1::METRIC_KIND_SIGNAL);
  const bool from_floats = std::ranges::any_of(signal.outputs, [&](const std::string& name) {
    return IsFloat(BufferNamed(state, group, name).type());
  });
  metric.set_exact(!signal.uses_time && !from_floats &&
                   std::ranges::min(values) == std::ranges::max(values));
  analysis::Summarize(analysis::Values(values).first(metric.exact() ? 1 : values.size()), metric);
  if (from_floats) metric.set_floor(SignalFloor(signal, state, group, time(0), outputs[0]));
  return metric;
}

}  // namespace

Seconds TimeFloor(const v1::Device& device, const v1::Calibration& calibration) {
  const std::optional<Seconds>& least = TraitsOf(device).least_change;
  return least ? std::max(*least, Seconds(calibration.tick_seconds())) : Seconds();
}

v1::Metric TimeMetric(const CaseState& state, Seconds floor) {
  // Work too short for the timer to see must still have a logarithm.
  constexpr double kShortest = 1e-12;
  std::vector<double> rounds;
  v1::Metric metric = MetricOf("time", "s", v1::METRIC_KIND_TIME, v1::BETTER_LOWER);
  for (const Round& round : state.record.rounds) {
    rounds.push_back(
        std::max((state.counts_tail() ? round.uncapped_time : round.time).count(), kShortest));
    metric.add_uncapped_rounds(std::max(round.uncapped_time.count(), kShortest));
  }
  metric.set_counts_tail(state.counts_tail());
  analysis::Summarize(rounds, metric);
  metric.set_floor(floor.count());
  if (state.plan.threshold) metric.set_threshold(*state.plan.threshold);
  return metric;
}

void AddTimeMetrics(CaseState& state, const CaseState* reference, const v1::Device& device,
                    const v1::Calibration& calibration) {
  const v1::Metric time = *state.result.add_metrics() =
      TimeMetric(state, TimeFloor(device, calibration));
  const auto each_round = [&](double amount) {
    return std::vector<double>(time.rounds_size(), amount);
  };
  if (const std::optional<double>& bytes = state.plan.bytes) {
    AddRate(state, time, "bandwidth", "B/s", each_round(*bytes));
    if (calibration.copy_bytes_per_second() > 0) {
      AddRate(state, time, "bandwidth_share", "fraction",
              each_round(*bytes / calibration.copy_bytes_per_second()));
    }
  }
  if (state.plan.flops) AddRate(state, time, "flops", "FLOP/s", each_round(*state.plan.flops));
  if (reference != nullptr && reference != &state && !reference->record.rounds.empty() &&
      reference->plan.program.timer() == state.plan.program.timer()) {
    // Over the rounds that both took part in, so that drift cancels.
    const v1::Metric theirs = TimeMetric(*reference, {});
    AddRate(state, time, "speedup", "x", {theirs.rounds().begin(), theirs.rounds().end()});
  }
}

void AddSignals(CaseState& state, const Group& group) {
  for (const Signal& signal : state.plan.signals) {
    if (signal.uses_time && state.record.rounds.empty()) continue;
    try {
      v1::Metric metric = SignalMetric(signal, state, group);
      *state.result.add_metrics() = std::move(metric);
    } catch (const Error& error) {
      Warn(state.result, v1::Warning::KIND_SIGNAL,
           fmt::format("The signal {} is left out: {}", signal.metric.name(), error.what()));
    }
  }
}

void AddError(CaseState& state) {
  // Rounding alone moves it by less, and so does the order of atomic additions.
  constexpr double kLeastChange = 0.02;
  const auto is_named_so = [](const Signal& signal) { return signal.metric.name() == "error"; };
  if (!state.error || std::ranges::any_of(state.plan.signals, is_named_so)) return;
  AddResource(state, "error", "tolerance", *state.error).set_floor(kLeastChange);
}

void AddOutputSummaries(CaseState& state, const Group& group) {
  // A case has a `check` because its answer is not unique.
  if (!state.plan.program.python().check().empty()) return;
  const auto add = [&](const wire::Buffer& buffer, const Tolerance& tolerance) {
    const auto found = state.checked_outputs.at(0).find(buffer.name());
    if (found == state.checked_outputs[0].end() || found->second.finite() == 0) return;
    wire::Reduction values = found->second;
    const wire::Comparison resolved = Resolve(tolerance, buffer.type(), values);
    if (tolerance.by_sum) {
      const double sum = values.written_sum();
      values.set_finite(1);
      values.set_sum(sum);
      values.set_min(sum);
      values.set_max(sum);
      values.set_sum_of_squares(sum * sum);
    }
    const auto count = static_cast<double>(values.finite());
    v1::OutputSummary& summary = *state.result.add_outputs();
    summary.set_name(buffer.name());
    summary.set_mean(values.sum() / count);
    summary.set_root_mean_square(std::sqrt(values.sum_of_squares() / count));
    summary.set_min(values.min());
    summary.set_max(values.max());
    summary.set_rtol(resolved.rtol());
    summary.set_atol(resolved.atol());
  };
  for (const auto& [name, tolerance] : state.plan.compared)
    add(BufferNamed(state, group, name), tolerance);
  for (const wire::Buffer& leaf : state.leaves)
    add(leaf, IsFloat(leaf.type()) ? state.plan.leaf_tolerance.value_or(Tolerance()) : Tolerance());
}

v1::Metric& AddResource(CaseState& state, const std::string& name, const std::string& unit,
                        double value) {
  v1::Metric& metric = *state.result.add_metrics() =
      MetricOf(name, unit, v1::METRIC_KIND_RESOURCE, v1::BETTER_LOWER);
  metric.set_value(value);
  metric.set_exact(true);
  return metric;
}

v1::Metric& AddCompileTime(CaseState& state, double seconds) {
  v1::Metric& metric = *state.result.add_metrics() =
      MetricOf("compile_time", "s", v1::METRIC_KIND_COMPILE_TIME, v1::BETTER_LOWER);
  metric.set_value(seconds);
  return metric;
}

void AddBuildMetrics(CaseState& state, const Group& group) {
  const wire::BuildResult& build = state.built.result;
  AddCompileTime(state, build.seconds()).set_shared_by(build.shared_by());
  double memory = 0;
  for (const std::uint32_t index : state.plan.program.buffers()) {
    const wire::Buffer& buffer = group.buffers[index];
    const auto converted = state.plan.program.conversions().find(index);
    const bool is_converted = converted != state.plan.program.conversions().end();
    if (buffer.role() != wire::Buffer::ROLE_IN)
      memory += static_cast<double>(buffer.count() *
                                    SizeOf(is_converted ? converted->second : buffer.type()));
  }
  AddResource(state, "memory", "B", memory);

  // Of several launches, the one that needs the most.
  std::optional<std::uint32_t> registers;
  std::optional<std::uint32_t> spills;
  std::optional<std::uint32_t> shared;
  const auto raise = [](std::optional<std::uint32_t>& most, std::uint32_t value) {
    most = std::max(most.value_or(0), value);
  };
  for (const wire::Call& call : state.plan.program.calls()) {
    if (std::cmp_greater_equal(call.entry(), build.resources_size())) continue;
    const wire::Resources& used = build.resources(static_cast<int>(call.entry()));
    if (used.has_registers()) raise(registers, used.registers());
    if (used.has_spill_bytes()) raise(spills, used.spill_bytes());
    if (used.has_static_shared_bytes())
      raise(shared, used.static_shared_bytes() + call.shared_bytes());
  }
  if (registers) AddResource(state, "registers", "", *registers);
  if (spills) AddResource(state, "spills", "B", *spills);
  if (shared) AddResource(state, "shared_memory", "B", *shared);
}

}  // namespace gpubench::measure
