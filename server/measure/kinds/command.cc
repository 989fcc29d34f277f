// Programs that time themselves. A lone one runs once. One with a baseline takes turns with it, and
// each turn is a round of all its cases. A program that fails is one result.
#include <algorithm>
#include <csignal>
#include <map>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/analysis/verdict.h"
#include "server/importers/import.h"
#include "server/measure/flaky_baseline.h"
#include "server/measure/kinds/command_tally.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/metrics.h"
#include "server/measure/round_loop.h"
#include "server/measure/warnings.h"

namespace gpubench::measure {
namespace {

using Cases = std::vector<v1::CaseResult>;

// Gives the cases that the program reports, or ends its own.
Cases RunProgram(CaseState& state, pool::Lease& lease) {
  const OwnProgram& program = *std::get<CommandKind>(state.plan.kind).program;
  pool::Call call{.patience = state.plan.timeout};
  wire::CommandRequest& request = *call.request.mutable_command() = program.run;
  request.set_folder(state.built.folder);
  request.set_device(lease.device().id());
  // A GPU in exclusive mode takes one process at a time, and whatever the last program left running
  // ends with its worker.
  lease.EndWorkers();
  const pool::Outcome outcome = lease.Ask(std::move(call));
  const std::string fault = outcome.ok() ? outcome.reply.command().fault() : outcome.Describe();
  if (!state.passed || !fault.empty()) state.Log(outcome.log);
  if (outcome.end == pool::Outcome::End::kTimedOut) {
    state.End(v1::CASE_STATUS_TIMED_OUT,
              fmt::format("It did not finish within {:g} s. If it needs longer, raise `timeout`.",
                          state.plan.timeout.count()));
  } else if (!fault.empty()) {
    state.was_killed =
        outcome.ok() ? outcome.reply.command().was_killed() : outcome.exit.signal == SIGKILL;
    state.End(v1::CASE_STATUS_CRASHED, fault + "\n" + Abridge(outcome.log, 1000));
  } else {
    try {
      const std::string& file = program.run.result();
      importers::Findings unused;
      return importers::Import(file == "-" ? "Its stdout" : file, outcome.reply.command().result(),
                               program.options, unused);
    } catch (const Error& error) {
      state.End(v1::CASE_STATUS_CRASHED, error.what());
    }
  }
  return {};
}

// The rounds of one program and of its baseline.
class CommandRounds final : public RoundSource {
 public:
  explicit CommandRounds(const GroupContext& context) : context_(context) {}

  Processes ProcessesOf(const Pair& /*pair*/) const override { return Processes::kNewEachRound; }

  // A program passes its check by giving a result. So in the first round both sides run whatever
  // happens, and a side that is left alone keeps what it gave.
  void TakeRound(const CaseStates& cases, Purpose /*purpose*/) override {
    std::map<CaseState*, Cases> given;
    for (CaseState* state : cases) {
      given[state] = RunProgram(*state, context_.lease);
      const bool may_recover = state->was_killed && state->plan.side == v1::SIDE_BASELINE &&
                               state->failures + 1 < kMaxBaselineFailures;
      if (!state->live() && (state->passed || may_recover)) throw StartAgain({state});
    }
    for (const auto& [state, reported] : given) {
      state->passed = state->live();
      (state->plan.side == v1::SIDE_CURRENT ? current_ : baseline_).AddRound(reported);
    }
    if (!std::ranges::all_of(cases, &CaseState::live)) throw StartAgain();
  }

  Readings Read(const Pair& pair) const override {
    std::map<std::string, v1::CaseResult> before;
    for (v1::CaseResult& result : Summary(*pair[1])) {
      // A case that keeps failing would never have enough rounds.
      if (baseline_.BadRounds(result.name()) < kMaxBaselineFailures)
        before[result.name()].Swap(&result);
    }
    const Cases now = Summary(*pair[0]);
    Readings readings{.cases = now.size()};
    for (const v1::CaseResult& result : now) {
      for (const v1::Metric& metric : result.metrics()) {
        const v1::Metric* old = analysis::FindMetric(before[result.name()], metric.name());
        if (old != nullptr && analysis::Gates(metric)) readings.metrics.push_back({metric, *old});
      }
    }
    return readings;
  }

  // Gives a program's cases their full names, and what they share with it.
  Cases Report(const CaseState& state) const {
    const v1::CaseResult& own = state.result;
    Cases cases = state.live() ? Summary(state) : Cases{own};
    for (v1::CaseResult& result : cases) {
      *result.mutable_conditions()->mutable_device() = context_.lease.device();
      if (!state.live()) continue;
      const bool is_cut_short = baseline_.BadRounds(result.name()) >= kMaxBaselineFailures;
      result.set_stop_reason(is_cut_short ? v1::STOP_REASON_BUDGET : state.record.stop_reason);
      result.set_name(own.name() + "/" + result.name());
      result.set_kernel(own.kernel());
      result.set_variant(own.variant());
      result.set_shape(own.shape());
      result.set_tuning(own.tuning());
      result.mutable_warnings()->MergeFrom(own.warnings());
      *result.mutable_terms() = own.terms();
      if (context_.settings.config.goal() != v1::GOAL_MEASURE) {
        result.clear_metrics();
      } else if (result.status() == v1::CASE_STATUS_OK) {
        WarnIfShared(result, {}, context_.lease);
      }
    }
    cases.at(0).set_log(own.log());
    return cases;
  }

 private:
  Cases Summary(const CaseState& state) const {
    Cases cases = (state.plan.side == v1::SIDE_CURRENT ? current_ : baseline_).Summary(baseline_);
    if (!state.plan.threshold) return cases;
    for (v1::CaseResult& result : cases) {
      for (v1::Metric& metric : *result.mutable_metrics())
        metric.set_threshold(*state.plan.threshold);
    }
    return cases;
  }

  const GroupContext& context_;
  CommandTally current_;
  CommandTally baseline_;
};

// A baseline that failed as a whole has failed in each of today's cases, which are then `fixed`.
Cases AsFailuresOf(const CaseState& baseline, const Cases& current) {
  const v1::CaseResult& failed = baseline.result;
  Cases cases(current.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].set_name(current[i].name());
    cases[i].set_status(failed.status());
    cases[i].set_lacked_memory(baseline.was_killed);
    cases[i].set_message(failed.message().substr(0, failed.message().find('\n')));
  }
  cases[0].set_log(failed.log());
  return cases;
}

void MeasurePair(const Pair& pair, const GroupContext& context, Results& results) {
  CommandRounds rounds(context);
  Pair live = pair;
  // Beside a program that is skipped, the baseline still runs, to show which cases have gone.
  const bool has_failed = IsFailure(pair[0]->result.status());
  std::erase_if(live, [&](const CaseState* state) { return !state->live() || has_failed; });
  try {
    if (live.size() == 2 && context.settings.config.goal() == v1::GOAL_MEASURE) {
      TakeRounds(rounds, {&live, 1}, context);
    } else {
      RetryFlakyBaselines([&] { rounds.TakeRound(live, Purpose::kFirst); });
    }
    // NOLINTNEXTLINE(bugprone-empty-catch)
  } catch (const StartAgain&) {
    // A program that ends has its status, and harms no other.
  }
  ReinstateFlakyBaselines(context.cases);
  const Cases first = rounds.Report(*pair[0]);
  std::ranges::copy(first,
                    std::back_inserter(pair[0]->plan.side == v1::SIDE_CURRENT ? results.current
                                                                              : results.baseline));
  // Beside a program that has failed, the baseline's cases would all read as removed.
  if (pair.size() == 1 || (IsFailure(pair[0]->result.status()) && pair[1]->live())) return;
  std::ranges::move(pair[1]->live() ? rounds.Report(*pair[1]) : AsFailuresOf(*pair[1], first),
                    std::back_inserter(results.baseline));
}

Results MeasureCommands(const GroupContext& context) {
  // The current side comes first. A baseline is alone where its kernel is no longer a command.
  std::vector<Pair> pairs;
  for (CaseState& state : context.cases) {
    if (!state.plan.reported) continue;
    const auto twin = std::ranges::find(pairs, state.result.name(),
                                        [](const Pair& pair) { return pair[0]->result.name(); });
    (twin == pairs.end() ? pairs.emplace_back() : *twin).push_back(&state);
  }
  const auto quiet = context.lease.Quiet();
  Results results;
  for (const Pair& pair : pairs) MeasurePair(pair, context, results);
  context.lease.EndWorkers();

  // A command's cases are known only now, and take their places after all that were planned.
  const std::uint32_t first =
      context.settings.take_positions(std::max(results.current.size(), results.baseline.size()));
  for (Cases* side : {&results.current, &results.baseline}) {
    std::uint32_t position = first;
    for (v1::CaseResult& result : *side) result.set_position(position++);
  }
  results.unplanned =
      results.current.size() - std::ranges::count(context.cases, v1::SIDE_CURRENT,
                                                  [](const CaseState& c) { return c.plan.side; });
  return results;
}

}  // namespace

const Kind kCommand = {.measure = MeasureCommands, .add_resources = AddBuildMetrics};

}  // namespace gpubench::measure
