#include "server/measure/commands.h"

#include <algorithm>
#include <map>
#include <random>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/analysis/stopping.h"
#include "server/measure/case_state.h"
#include "server/measure/warnings.h"

namespace gpubench::measure {
namespace {

using Cases = std::vector<v1::CaseResult>;

// One program, and what its rounds have given.
class Side {
 public:
  Side(CaseState& state, std::filesystem::path folder)
      : state_(state), folder_(std::move(folder)) {}

  CaseState& state() const { return state_; }

  std::size_t rounds() const { return rounds_; }

  // Runs the program once. What it gave counts only after Keep().
  void TakeRound(pool::Lease& lease, const Importer& import) {
    const OwnProgram& program = *state_.plan.own_program;
    pool::Call call{.patience = state_.plan.timeout};
    wire::CommandRequest& request = *call.request.mutable_command() = program.run;
    request.set_folder(folder_);
    request.set_device(lease.device().id());
    // A GPU in exclusive mode takes one process at a time, and whatever the last program left
    // running ends with its worker.
    lease.EndWorkers();
    const pool::Outcome outcome = lease.Ask(std::move(call));
    const std::string fault = outcome.ok() ? outcome.reply.command().fault() : outcome.Describe();
    if (rounds_ == 0 || !fault.empty()) state_.Log(outcome.log);
    if (outcome.end == pool::Outcome::End::kTimedOut) {
      return state_.End(
          v1::CASE_STATUS_TIMED_OUT,
          fmt::format("It did not finish within {:g} s. If it needs longer, raise `timeout`.",
                      state_.plan.timeout.count()));
    }
    if (!fault.empty())
      return state_.End(v1::CASE_STATUS_CRASHED, fault + "\n" + Abridge(outcome.log, 1000));
    try {
      const std::string& file = program.run.result();
      last_ = import(file == "-" ? "Its stdout" : file, outcome.reply.command().result(),
                     program.options);
    } catch (const Error& error) {
      state_.End(v1::CASE_STATUS_CRASHED, error.what());
    }
  }

  void Keep() {
    ++rounds_;
    for (const v1::CaseResult& result : last_) {
      const auto [entry, is_new] = tallies_.try_emplace(result.name(), Tally{result});
      if (is_new) order_.push_back(result.name());
      Tally& tally = entry->second;
      if (result.status() != v1::CASE_STATUS_OK && !IsFailure(tally.result.status()))
        tally.result = result;
      ++tally.rounds;
      for (const v1::Metric& metric : result.metrics())
        tally.values[metric.name()].push_back(metric.value());
    }
  }

  // Under the names that the program gave them.
  Cases Summary() const {
    Cases cases;
    for (const auto& name : order_) cases.push_back(Summarized(tallies_.at(name)));
    return cases;
  }

 private:
  struct Tally {
    // Of the first round, or of the first in which it failed.
    v1::CaseResult result;
    std::map<std::string, std::vector<double>> values = {};
    std::size_t rounds = 0;
  };

  v1::CaseResult Summarized(const Tally& tally) const {
    v1::CaseResult result = tally.result;
    result.clear_metrics();
    if (tally.rounds != rounds_) {
      result.set_status(v1::CASE_STATUS_CRASHED);
      result.set_message(
          fmt::format("The program reported it in only {} of {} rounds.", tally.rounds, rounds_));
      return result;
    }
    for (v1::Metric metric : tally.result.metrics()) {
      // Rounds pair up by their index, so none may be missing.
      const std::vector<double>& values = tally.values.at(metric.name());
      if (values.size() != rounds_) {
        Warn(result, v1::Warning::KIND_SIGNAL,
             metric.name() + " had no value in some rounds, and is left out.");
        continue;
      }
      if (rounds_ > 1) {
        metric.clear_summarized_rounds();
        metric.clear_standard_error();
        analysis::Summarize(values, metric);
      }
      if (state_.plan.threshold) metric.set_threshold(*state_.plan.threshold);
      *result.add_metrics() = std::move(metric);
    }
    return result;
  }

  CaseState& state_;
  std::filesystem::path folder_;
  Cases last_;
  std::size_t rounds_ = 0;
  std::vector<std::string> order_;
  std::map<std::string, Tally> tallies_;
};

// The programs run whole, so they go on for as long as any of their cases would.
std::optional<v1::StopReason> ShouldStop(const Cases& baseline, const Cases& current, Seconds spent,
                                         const Settings& settings) {
  const v1::RunConfig& config = settings.config;
  const analysis::Budget budget{
      Seconds(config.max_seconds()) * current.size(),
      config.has_precision() ? std::optional(config.precision()) : std::nullopt};
  std::map<std::string, const v1::CaseResult*> by_name;
  for (const v1::CaseResult& result : baseline) by_name[result.name()] = &result;
  std::vector<std::pair<const v1::Metric*, const v1::Metric*>> pairs;
  for (const v1::CaseResult& result : current) {
    if (!by_name.contains(result.name())) continue;
    for (const v1::Metric& metric : result.metrics()) {
      const v1::Metric* before = analysis::FindMetric(*by_name[result.name()], metric.name());
      if (before != nullptr && analysis::Gates(metric)) pairs.emplace_back(before, &metric);
    }
  }
  // How many cases the run's other programs have is not known yet, so each is taken to be like
  // this.
  const analysis::Grounds grounds{
      .paired = true,
      .threshold = config.has_threshold() ? std::optional(config.threshold()) : std::nullopt,
      .comparisons = settings.comparisons * std::max<std::size_t>(pairs.size(), 1)};
  v1::StopReason reason = v1::STOP_REASON_PRECISE;
  for (const auto& [before, now] : pairs) {
    const auto own = analysis::ShouldStop(*before, *now, grounds, spent, budget);
    if (!own) return std::nullopt;
    reason = std::max(reason, *own);
  }
  return reason;
}

v1::StopReason TakeTurns(Side& current, Side& baseline, pool::Lease& lease,
                         const Settings& settings, const Importer& import) {
  std::mt19937_64 random(settings.config.seed());
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    std::array order = {&current, &baseline};
    std::ranges::shuffle(order, random);
    const v1::CaseResult sound = baseline.state().result;
    for (Side* side : order) side->TakeRound(lease, import);
    if (!current.state().live()) return v1::STOP_REASON_UNSPECIFIED;
    if (!baseline.state().live() && baseline.rounds() > 0) {
      // Its good rounds stand, or any slowdown would pass as `fixed`.
      v1::CaseResult& result = baseline.state().result;
      const v1::CaseResult failed = std::exchange(result, sound);
      Warn(current.state().result, v1::Warning::KIND_REPETITIONS,
           fmt::format("The baseline failed in round {}, so only those before count: {}",
                       baseline.rounds() + 1, Abridge(failed.message(), 300)));
      return v1::STOP_REASON_BUDGET;
    }
    current.Keep();
    if (!baseline.state().live()) return v1::STOP_REASON_UNSPECIFIED;
    baseline.Keep();
    const Seconds spent = std::chrono::steady_clock::now() - start;
    if (const auto reason = ShouldStop(baseline.Summary(), current.Summary(), spent, settings))
      return *reason;
  }
}

// Gives a program's cases their full names, and what they share with it.
Cases Report(const Side& side, v1::StopReason reason, const pool::Lease& lease,
             const Settings& settings) {
  const v1::CaseResult& own = side.state().result;
  Cases cases = side.state().live() ? side.Summary() : Cases{own};
  for (v1::CaseResult& result : cases) {
    *result.mutable_conditions()->mutable_device() = lease.device();
    if (!side.state().live()) continue;
    result.set_name(own.name() + "/" + result.name());
    result.set_kernel(own.kernel());
    result.set_variant(own.variant());
    result.set_shape(own.shape());
    result.set_tuning(own.tuning());
    result.set_stop_reason(reason);
    result.mutable_warnings()->MergeFrom(own.warnings());
    if (settings.config.goal() != v1::GOAL_MEASURE) {
      result.clear_metrics();
    } else if (result.status() == v1::CASE_STATUS_OK) {
      WarnIfShared(result, {}, lease);
    }
  }
  cases[0].set_log(own.log());
  return cases;
}

// A baseline that failed as a whole has failed in each of today's cases, which are then `fixed`.
Cases AsFailuresOf(const v1::CaseResult& failed, const Cases& current) {
  Cases cases(current.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].set_name(current[i].name());
    cases[i].set_status(failed.status());
    cases[i].set_message(failed.message().substr(0, failed.message().find('\n')));
  }
  cases[0].set_log(failed.log());
  return cases;
}

}  // namespace

Results MeasureCommands(const Group& group, std::span<const Built> builds,
                        std::span<const std::filesystem::path> folders, pool::Lease& lease,
                        const Settings& settings, const Importer& import) {
  std::vector<CaseState> cases = Enter(group, builds);
  const auto quiet = lease.Quiet();
  Results results;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].plan.side != v1::SIDE_CURRENT) continue;
    const auto twin = std::ranges::find_if(cases, [&](const CaseState& other) {
      return other.plan.side == v1::SIDE_BASELINE && other.result.name() == cases[i].result.name();
    });
    Side current(cases[i], folders[i]);
    std::optional<Side> baseline;
    if (twin != cases.end()) baseline.emplace(*twin, folders[twin - cases.begin()]);

    v1::StopReason reason = v1::STOP_REASON_UNSPECIFIED;
    const bool both = cases[i].live() && baseline && twin->live();
    if (both && settings.config.goal() == v1::GOAL_MEASURE) {
      reason = TakeTurns(current, *baseline, lease, settings, import);
    } else if (cases[i].live()) {
      current.TakeRound(lease, import);
      current.Keep();
      if (both) baseline->TakeRound(lease, import);
      if (both) baseline->Keep();
    }
    const Cases now = Report(current, reason, lease, settings);
    results.current.insert(results.current.end(), now.begin(), now.end());
    // Beside a program that has failed, the baseline's cases would all read as removed.
    if (!baseline || (!cases[i].live() && twin->live())) continue;
    const Cases before =
        twin->live() ? Report(*baseline, reason, lease, settings) : AsFailuresOf(twin->result, now);
    results.baseline.insert(results.baseline.end(), before.begin(), before.end());
  }
  lease.EndWorkers();
  return results;
}

}  // namespace gpubench::measure
