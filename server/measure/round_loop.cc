#include "server/measure/round_loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "server/analysis/confirmation.h"
#include "server/analysis/stopping.h"
#include "server/measure/flaky_baseline.h"

namespace gpubench::measure {
namespace {

bool IsRunning(const Pair& pair) {
  return pair[0]->record.stop_reason == v1::STOP_REASON_UNSPECIFIED;
}

class RoundLoop {
 public:
  RoundLoop(RoundSource& source, std::span<const Pair> pairs, const GroupContext& context)
      : source_(source),
        pairs_(pairs),
        settings_(context.settings),
        random_(settings_.config.seed() ^ std::hash<std::string>()(context.group.name)) {}

  void Measure(Purpose purpose) {
    RetryFlakyBaselines([&] {
      if (!Running().empty()) source_.WarmUp(Running(), purpose);
    });
    RetryFlakyBaselines([&] {
      while (!Running().empty()) TakeRound(purpose);
    });
  }

  // Neither a large change nor `unchanged` is believed of one pair of forks, and no `unchanged` of
  // one pair of processes that are timed on the host. Where a few new pairs agree, the first
  // measurement stands, which is the more precise. Where they do not, and for the small changes of
  // forks, it is replaced. A change that is left then still has to be confirmed.
  void RepeatInNewProcesses() {
    std::map<const Pair*, std::pair<v1::MetricDiff, std::vector<Record>>> firsts;
    std::set<const Pair*> doubted;
    for (const Pair& pair : pairs_) {
      if (source_.ProcessesOf(pair) != Processes::kOneForEach || pair[0]->record.is_final) continue;
      const v1::MetricDiff first = DiffOf(pair);
      const bool are_forks = AreForks(pair);
      if (first.verdict() == v1::VERDICT_UNCHANGED ? are_forks || source_.IsTimedOnHost(pair)
                                                   : are_forks && analysis::IsLargeChange(first)) {
        firsts[&pair] = {first, {pair[0]->record, pair[1]->record}};
        std::ranges::for_each(pair, &CaseState::DiscardRecord);
      } else if (are_forks && FindingOf(pair) != analysis::Finding()) {
        doubted.insert(&pair);
      }
    }
    Measure(Purpose::kRepeatInNewProcesses);
    for (const auto& [pair, first] : firsts) {
      if ((*pair)[0]->record.is_final) continue;
      const Readings::Reading again = source_.Read(*pair).metrics.at(0);
      if (!analysis::RoundsAgreeWith(first.first, *again.baseline, again.current)) {
        doubted.insert(pair);
        continue;
      }
      believed_.insert(pair);
      for (const std::size_t side : {0, 1}) (*pair)[side]->record = first.second[side];
    }
    for (const Pair* pair : doubted) std::ranges::for_each(*pair, &CaseState::DiscardRecord);
    Measure(Purpose::kConfirmInManyForks);
  }

  // Measures the pairs that have these processes again, until a measurement of each stands. Rounds
  // that were chosen for what they show never count towards the next measurement.
  void Confirm(Processes processes, Purpose purpose) {
    std::map<const Pair*, Measurements> open;
    for (const Pair& pair : pairs_) {
      if (source_.ProcessesOf(pair) == processes && !believed_.contains(&pair)) open[&pair] = {};
    }
    while (true) {
      std::erase_if(open, [](const auto& entry) { return entry.first->front()->record.is_final; });
      std::set<const Pair*> settled;
      for (auto& [pair, measurements] : open) {
        if (Settle(*pair, purpose, measurements)) settled.insert(pair);
      }
      if (settled.size() == open.size()) return;
      // Cases that share a worker are all measured again, so that their times stay comparable.
      if (processes != Processes::kOneForBoth)
        std::erase_if(open, [&](const auto& entry) { return settled.contains(entry.first); });
      for (const auto& [pair, measurements] : open)
        std::ranges::for_each(*pair, &CaseState::DiscardRecord);
      Measure(purpose);
    }
  }

 private:
  // A pair's measurements so far, each with a record for each side.
  struct Measurements {
    std::vector<analysis::Finding> findings;
    std::vector<std::vector<Record>> records;
  };

  CaseStates Running() const {
    CaseStates running;
    for (const Pair& pair : pairs_) {
      if (IsRunning(pair)) running.insert(running.end(), pair.begin(), pair.end());
    }
    return running;
  }

  void TakeRound(Purpose purpose) {
    CaseStates running = Running();
    std::ranges::shuffle(running, random_);
    settings_.stepped(fmt::format("{}round {}", purpose == Purpose::kFirst ? "" : "confirming, ",
                                  running[0]->record.count + 1));
    const auto start = settings_.now();
    source_.TakeRound(running, purpose);
    const Seconds share = Seconds(settings_.now() - start) / running.size();
    for (const Pair& pair : pairs_) {
      if (!IsRunning(pair)) continue;
      for (CaseState* side : pair) {
        ++side->record.count;
        side->record.spent += share * pair.size();
      }
      const v1::StopReason reason = ShouldStop(pair, purpose).value_or(v1::STOP_REASON_UNSPECIFIED);
      for (CaseState* side : pair) side->record.stop_reason = reason;
    }
    if (!settings_.race.keeps_together || Running().empty()) return;
    for (CaseState* state : running) state->record.stop_reason = v1::STOP_REASON_UNSPECIFIED;
  }

  // How many metrics the run's other commands have is not known yet, so each is taken to have as
  // many as this pair.
  analysis::Grounds GroundsOf(const Readings& readings) const {
    const v1::RunConfig& config = settings_.config;
    return {.paired = true,
            .threshold = config.has_threshold() ? std::optional(config.threshold()) : std::nullopt,
            .comparisons = settings_.comparisons * readings.metrics.size()};
  }

  // A pair goes on for as long as any of its metrics would.
  std::optional<v1::StopReason> ShouldStop(const Pair& pair, Purpose purpose) const {
    const Readings readings = source_.Read(pair);
    const Record& record = pair[0]->record;
    // After one round, a command's metric has the program's own repetitions, which are not paired.
    if (record.count == 1 && !readings.metrics.empty()) return std::nullopt;
    const v1::RunConfig& config = settings_.config;
    const auto rounds = static_cast<int>(record.count);
    const std::optional<Seconds>& to_beat = settings_.race.time_to_beat;
    if (to_beat && analysis::IsBeaten(readings.metrics.at(0).current, *to_beat))
      return v1::STOP_REASON_BEATEN;
    if (purpose == Purpose::kRepeatInNewProcesses)
      return rounds < analysis::kMinProcesses ? std::nullopt
                                              : std::optional(v1::STOP_REASON_PRECISE);
    if (purpose == Purpose::kConfirmInManyForks && rounds >= analysis::kUsualProcesses &&
        !analysis::IsPromising(DiffOf(pair)))
      return v1::STOP_REASON_BUDGET;
    // An interval of half the threshold would add nothing to such a verdict.
    if (rounds >= analysis::kMinRounds && !config.has_precision() && purpose == Purpose::kFirst &&
        AreForks(pair) && analysis::IsLargeChange(DiffOf(pair)))
      return v1::STOP_REASON_PRECISE;
    const analysis::Budget budget{
        Seconds(config.max_seconds()) * readings.cases,
        config.has_precision() ? std::optional(config.precision()) : std::nullopt};
    const analysis::Grounds grounds = GroundsOf(readings);
    v1::StopReason reason = v1::STOP_REASON_PRECISE;
    for (const auto& [current, baseline] : readings.metrics) {
      const std::optional<v1::StopReason> own =
          !baseline ? analysis::ShouldStop(current, record.spent, budget)
          : HasLongRounds(purpose)
              ? analysis::ShouldStopConfirming(*baseline, current, grounds, record.spent, budget)
              : analysis::ShouldStop(*baseline, current, grounds, record.spent, budget);
      if (!own) return std::nullopt;
      reason = std::max(reason, *own);
    }
    return reason;
  }

  analysis::Finding FindingOf(const Pair& pair) const {
    const Readings readings = source_.Read(pair);
    const Readings::Reading& time = readings.metrics.at(0);
    return analysis::FindingOf(*time.baseline, time.current, GroundsOf(readings));
  }

  v1::MetricDiff DiffOf(const Pair& pair) const {
    const Readings readings = source_.Read(pair);
    const Readings::Reading& time = readings.metrics.at(0);
    return analysis::Judge(&*time.baseline, &time.current, GroundsOf(readings)).diff;
  }

  bool AreForks(const Pair& pair) const { return pair.size() == 2 && source_.AreForks(pair); }

  // Adds the pair's last measurement to `all`. If one of those stands, puts it into the records and
  // says so.
  bool Settle(const Pair& pair, Purpose purpose, Measurements& all) const {
    if (pair.size() == 1) return true;
    all.findings.push_back(FindingOf(pair));
    all.findings.back().has_many_processes =
        purpose == Purpose::kConfirmInManyProcesses && !all.records.empty();

    all.records.push_back({pair[0]->record, pair[1]->record});
    const std::optional<std::size_t> standing = analysis::StandingMeasurement(all.findings);
    for (std::size_t side = 0; standing && side < 2; ++side)
      pair[side]->record = all.records[*standing][side];
    return standing.has_value();
  }

  RoundSource& source_;
  const std::span<const Pair> pairs_;
  const Settings& settings_;
  std::mt19937_64 random_;
  // The pairs whose verdict needs no newly started process.
  std::set<const Pair*> believed_;
};

}  // namespace

void TakeRounds(RoundSource& source, std::span<const Pair> pairs, const GroupContext& context) {
  for (const Pair& pair : pairs) {
    if (pair.size() == 2) pair[1]->partner = pair[0];
  }
  RoundLoop loop(source, pairs, context);
  loop.Measure(Purpose::kFirst);
  loop.Confirm(Processes::kOneForBoth, Purpose::kConfirmInNewWorker);
  loop.RepeatInNewProcesses();
  loop.Confirm(Processes::kOneForEach, Purpose::kConfirmInManyProcesses);
}

}  // namespace gpubench::measure
