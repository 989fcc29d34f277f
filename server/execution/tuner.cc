#include "server/execution/tuner.h"

#include <algorithm>
#include <deque>
#include <limits>

#include "proto/common/searches.h"
#include "server/search/contest.h"
#include "server/search/search.h"
#include "server/suite/space.h"
#include "server/suite/tunable.h"

namespace gpubench::execution {
namespace {

using Points = std::vector<search::Point>;

constexpr std::size_t kFinalists = 4;
// The finalists get so many times a trial's budget.
constexpr double kFinalEffort = 3;
// A search in which nothing works gives up after so many trials.
constexpr std::uint32_t kHopelessTrials = 40;

// Trials that are being built.
struct Batch {
  Points points;
  Group group;
  std::unique_ptr<build::RunBuilds> builds;
};

class SearchRun {
 public:
  SearchRun(const Prepared& prepared, std::size_t index, GroupRunner& runner,
            const Reporter& reporter)
      : config_(prepared.run.config()),
        tunable_(*prepared.plan.tunables.at(index)),
        runner_(runner),
        reporter_(reporter),
        state_(prepared.run.searches().at(static_cast<int>(index))),
        incumbent_(IncumbentOf(prepared.spec.selection())),
        search_(tunable_.space().numbers(),
                config_.tune().strategy() == v1::STRATEGY_RANDOM ? search::Strategy::kRandom
                                                                 : search::Strategy::kModel,
                config_.seed() + index) {
    search_.Suggest(incumbent_);
    for (const v1::CaseResult& result : prepared.trials) {
      if (IsOf(state_, result)) Learn(tunable_.space().Find(result.tuning()).value(), result);
    }
  }

  // What has won at another shape is tried right after the incumbent.
  void StartFrom(const v1::Search& other) {
    if (other.kernel() != state_.kernel() || other.variant() != state_.variant()) return;
    for (const v1::Finalist& finalist : other.winner().finalists()) {
      if (const auto point = tunable_.space().Find(finalist.tuning())) search_.Suggest(*point);
    }
  }

  void TakeTrials(Seconds deadline, unsigned compilers) {
    // A trial that is chosen ahead is chosen with less knowledge, so only builds are worth that.
    constexpr unsigned kMostAhead = 4;
    const std::size_t ahead =
        tunable_.HasBuilds() ? std::clamp<unsigned>(compilers / search::kBatch, 1, kMostAhead) : 0;
    std::deque<Batch> batches;
    for (std::uint32_t chosen = state_.trials(); !IsOver(deadline); batches.pop_front()) {
      while (batches.size() <= ahead) {
        const Points points = Choose(MostTrials(state_, config_.tune()) - chosen);
        if (points.empty()) break;
        chosen += points.size();
        Batch& batch = batches.emplace_back(Batch{points, tunable_.GroupOf(points)});
        batch.builds = runner_.StartBuilds(batch.group);
      }
      if (batches.empty()) break;
      Measure(batches.front());
    }
  }

  v1::Search Conclude() {
    Points finalists;
    std::ranges::sort(working_);
    for (const auto& [cost, point] : working_) {
      if (point == incumbent_) finalists.insert(finalists.begin(), point);
      if (point != incumbent_ && finalists.size() < kFinalists) finalists.push_back(point);
    }
    if (!finalists.empty()) Confirm(finalists);
    state_.set_ended(true);
    reporter_.measured(
        {.search = state_, .untried = MostTrials(state_, config_.tune()) - state_.trials()},
        runner_.Taken());
    return state_;
  }

 private:
  search::Point IncumbentOf(const v1::Selection& selection) const {
    for (const v1::ChosenTuning& last : selection.winners()) {
      if (!IsOf(state_, last)) continue;
      if (const auto point = tunable_.space().Find(last.tuning())) return *point;
    }
    return tunable_.space().First().value();
  }

  std::string NameOf(const search::Point& point) const {
    return suite::PointName(tunable_.space().TuningAt(point));
  }

  bool IsOver(Seconds deadline) {
    return state_.trials() > 0 && (runner_.Taken() >= deadline ||
                                   (working_.empty() && state_.trials() >= kHopelessTrials));
  }

  Points Choose(std::size_t most) {
    Points points;
    while (points.size() < std::min(most, search::kBatch)) {
      const std::optional<search::Point> point = search_.Next();
      if (!point) break;
      points.push_back(*point);
    }
    return points;
  }

  std::optional<v1::Metric> MetricOf(const v1::CaseResult& result) const {
    const auto metric = std::ranges::find(result.metrics(), state_.metric(), &v1::Metric::name);
    // Its reference has failed, so nothing says that it is right.
    const bool is_unchecked = result.reference().empty() && !result.failed_references().empty();
    if (result.status() != v1::CASE_STATUS_OK || metric == result.metrics().end() || is_unchecked)
      return std::nullopt;
    return *metric;
  }

  void Learn(const search::Point& point, const v1::CaseResult& result) {
    const std::optional<v1::Metric> metric = MetricOf(result);
    if (!metric) return search_.Tell(point, std::nullopt);
    const double cost = state_.better() == v1::BETTER_HIGHER ? -metric->value() : metric->value();
    search_.Tell(point, cost);
    if (working_.empty() || cost < std::ranges::min(working_).first) {
      state_.set_best_tuning(result.tuning());
      state_.set_best_value(metric->value());
    }
    working_.emplace_back(cost, point);
  }

  void Measure(Batch& batch) {
    measure::Race race;
    if (state_.metric() == "time" && state_.has_best_value())
      race.time_to_beat = Seconds(state_.best_value());
    measure::Results results = runner_.Run(batch.group, *batch.builds, race);
    for (std::size_t i = 0; i < batch.points.size(); ++i) {
      v1::CaseResult& result = results.current.at(i);
      state_.set_trials(state_.trials() + 1);
      result.set_trial(state_.trials());
      result.set_position(runner_.TakePosition());
      Learn(batch.points[i], result);
    }
    results.search = state_;
    reporter_.measured(std::move(results), runner_.Taken());
  }

  void Confirm(const Points& finalists) {
    const Group group = tunable_.GroupOf(finalists);
    const std::unique_ptr<build::RunBuilds> builds = runner_.StartBuilds(group);
    const auto measure_all = [&] {
      search::Measurement all;
      const measure::Results results =
          runner_.Run(group, *builds, {.keeps_together = true}, kFinalEffort);
      for (const v1::CaseResult& result : results.current) all.push_back(MetricOf(result));
      return all;
    };
    const std::optional<search::Standing> standing = search::Confirm(
        [&] { return search::Pooled(measure_all); },
        config_.has_threshold() ? std::optional(config_.threshold()) : std::nullopt);
    if (standing) *state_.mutable_winner() = WinnerOf(finalists, *standing);
  }

  v1::Winner WinnerOf(const Points& finalists, const search::Standing& standing) const {
    v1::Winner winner = tunable_.AsWinner(finalists[standing.winner]);
    winner.set_incumbent(NameOf(incumbent_));
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      const std::optional<v1::Metric>& metric = standing.last[i];
      if (!metric) continue;
      v1::Finalist& finalist = *winner.add_finalists();
      finalist.set_tuning(NameOf(finalists[i]));
      finalist.set_value(metric->value());
      if (metric->has_interval()) *finalist.mutable_interval() = metric->interval();
      finalist.set_ties(standing.ties[i]);
    }
    const double sign = state_.better() == v1::BETTER_HIGHER ? 1 : -1;
    std::ranges::stable_sort(
        *winner.mutable_finalists(), std::greater(), [&](const v1::Finalist& one) {
          return std::pair(one.tuning() == winner.tuning(), sign * one.value());
        });
    const std::optional<v1::MetricDiff>& diff = standing.against_first;
    if (finalists[0] != incumbent_ || !diff || !diff->has_change()) return winner;
    winner.set_gain(sign * diff->change());
    if (!diff->has_interval()) return winner;
    const auto [low, high] =
        std::minmax({sign * diff->interval().low(), sign * diff->interval().high()});
    winner.mutable_gain_interval()->set_low(low);
    winner.mutable_gain_interval()->set_high(high);
    return winner;
  }

  const v1::RunConfig& config_;
  const suite::Tunable& tunable_;
  GroupRunner& runner_;
  const Reporter& reporter_;
  v1::Search state_;
  const search::Point incumbent_;
  search::Search search_;
  std::vector<search::Trial> working_;
};

}  // namespace

std::uint32_t MostTrials(const v1::Search& search, const v1::TuneConfig& config) {
  return static_cast<std::uint32_t>(std::min<double>(search.points(), config.trials()));
}

void Tune(const Prepared& prepared, unsigned compilers, GroupRunner& runner,
          const Reporter& reporter) {
  std::vector<v1::Search> searches(prepared.run.searches().begin(), prepared.run.searches().end());
  const v1::TuneConfig& config = prepared.run.config().tune();
  const Seconds budget(config.has_budget_seconds() ? config.budget_seconds()
                                                   : std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < searches.size(); ++i) {
    if (searches[i].ended()) continue;
    SearchRun run(prepared, i, runner, reporter);
    // The variant's last search before this one.
    const auto before =
        std::find_if(searches.rend() - static_cast<std::ptrdiff_t>(i), searches.rend(),
                     [&](const v1::Search& other) {
                       return other.variant() == searches[i].variant() && other.has_winner();
                     });
    if (before != searches.rend()) run.StartFrom(*before);
    const Seconds now = runner.Taken();
    run.TakeTrials(now + (budget - now) / (searches.size() - i), compilers);
    searches[i] = run.Conclude();
  }
}

}  // namespace gpubench::execution
