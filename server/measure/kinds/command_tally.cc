#include "server/measure/kinds/command_tally.h"

#include <fmt/format.h>

#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/measure/flaky_baseline.h"

namespace gpubench::measure {

void CommandTally::AddRound(const std::vector<v1::CaseResult>& cases) {
  for (const v1::CaseResult& result : cases) {
    Entry& entry = entries_[result.name()];
    if (entry.reports++ == 0) order_.push_back(result.name());
    if (result.status() != v1::CASE_STATUS_OK) {
      if (!entry.bad || !IsFailure(entry.bad->status())) entry.bad = result;
      continue;
    }
    if (entry.good.empty()) entry.ok = result;
    entry.good.push_back(rounds_);
    for (const v1::Metric& metric : result.metrics())
      entry.values[metric.name()][rounds_] = metric.value();
  }
  ++rounds_;
}

std::vector<v1::CaseResult> CommandTally::Summary(const CommandTally& baseline) const {
  std::vector<v1::CaseResult> cases;
  for (const std::string& name : order_) {
    const Entry& own = entries_.at(name);
    const auto theirs = baseline.entries_.find(name);
    const bool is_flaky = theirs != baseline.entries_.end() && !theirs->second.good.empty() &&
                          baseline.BadRounds(name) > 0;
    if (BadRounds(name) > 0 && (this != &baseline || !is_flaky)) {
      cases.push_back(Failure(own));
      continue;
    }
    cases.push_back(Over(is_flaky ? theirs->second.good : own.good, own));
    if (!is_flaky || this == &baseline) continue;
    const std::vector<std::size_t>& good = theirs->second.good;
    std::size_t first_bad = 0;
    while (first_bad < good.size() && good[first_bad] == first_bad) ++first_bad;
    Warn(cases.back(), v1::Warning::KIND_REPETITIONS,
         FlakyBaselineWarning(first_bad + 1, baseline.Failure(theirs->second).message()));
  }
  return cases;
}

v1::CaseResult CommandTally::Failure(const Entry& entry) const {
  v1::CaseResult result = entry.bad.value_or(entry.ok);
  result.clear_metrics();
  if (entry.reports == rounds_) return result;
  result.set_status(v1::CASE_STATUS_CRASHED);
  result.set_message(
      fmt::format("The program reported it in only {} of {} rounds.", entry.reports, rounds_));
  return result;
}

v1::CaseResult CommandTally::Over(const std::vector<std::size_t>& rounds,
                                  const Entry& entry) const {
  // A program that has run once keeps its own repetitions.
  if (rounds_ == 1) return entry.ok;
  v1::CaseResult result = entry.ok;
  result.clear_metrics();
  for (v1::Metric metric : entry.ok.metrics()) {
    const std::map<std::size_t, double>& by_round = entry.values.at(metric.name());
    std::vector<double> values;
    for (const std::size_t round : rounds) {
      if (by_round.contains(round)) values.push_back(by_round.at(round));
    }
    // Rounds pair up by their index, so none may be missing.
    if (values.size() < rounds.size()) {
      Warn(result, v1::Warning::KIND_SIGNAL,
           metric.name() + " had no value in some rounds, and is left out.");
      continue;
    }
    metric.clear_summarized_rounds();
    metric.clear_standard_error();
    metric.clear_interval();
    metric.clear_rounds();
    analysis::Summarize(values, metric);
    *result.add_metrics() = std::move(metric);
  }
  return result;
}

}  // namespace gpubench::measure
