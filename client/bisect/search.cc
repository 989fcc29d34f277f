#include "client/bisect/search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "client/bisect/symptom.h"
#include "proto/common/quantity.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using Says = Reading::Says;
using Size = std::optional<double>;

// Makes the runs, and remembers them, since cases mostly have their culprit in common.
class StepLog {
 public:
  StepLog(const Commits& commits, const Measure& measure, v1::Bisection& found)
      : commits_(commits), measure_(measure), found_(found) {}

  const v1::BisectStep& Take(const StepRequest& request) {
    const auto key = [&](const std::string& name) {
      return std::tuple(request.baseline, request.current, request.effort, request.confirms, name);
    };
    if (!request.cases.empty() && taken_.contains(key(request.cases[0])))
      return found_.steps(taken_[key(request.cases[0])]);
    v1::BisectStep step = measure_(request);
    *step.mutable_baseline() = commits_.Describe(request.baseline);
    *step.mutable_current() = commits_.Describe(request.current);
    for (const std::string& name : request.cases) taken_[key(name)] = found_.steps_size();
    return *found_.add_steps() = std::move(step);
  }

 private:
  const Commits& commits_;
  const Measure& measure_;
  v1::Bisection& found_;
  std::map<std::tuple<std::string, std::string, int, bool, std::string>, int> taken_;
};

// The search for one symptom.
class Search {
 public:
  // It is for the first of `symptoms`. The others' cases are measured along with it.
  Search(const Commits& commits, StepLog& log, std::span<const Symptom> symptoms,
         v1::Bisection& found)
      : commits_(commits), log_(log), symptom_(symptoms[0]), found_(found) {
    for (const Symptom& symptom : symptoms) {
      if (std::ranges::count(cases_, symptom.whole.name()) == 0)
        cases_.push_back(symptom.whole.name());
      // A third of the change must be told from none.
      const v1::MetricDiff& metric = symptom.metric;
      if (metric.has_interval()) {
        threshold_ =
            std::min({threshold_.value_or(1), metric.threshold(), std::abs(metric.change()) / 3});
      }
    }
  }

  // `reading` is that of the two ends.
  void Run(const std::string& good, const std::string& bad, const Reading& reading) {
    Explain(good, bad, reading);
    // A change that a later one undoes has no part in the change between the ends.
    for (auto later = changes_.begin(); later != changes_.end(); ++later) {
      if (ShareOf(symptom_, later->metric, symptom_.metric) != Share::kOpposite) continue;
      const auto undone = std::find_if(changes_.begin(), changes_.end(), [&](const Finding& other) {
        return !other.is_aside && other.size && later->size && *other.size > 0 &&
               Explains(symptom_, -*later->size, other.size);
      });
      later->is_aside = true;
      if (undone != changes_.end()) undone->is_aside = true;
    }
    std::vector<std::string> aside;
    for (const Finding& change : changes_) {
      if (!change.is_aside) *found_.add_culprits() = change.culprit;
      if (change.is_aside)
        aside.push_back(fmt::format("{} at {:.12}", Change(change.culprit.change()),
                                    change.culprit.commit().commit()));
    }
    if (aside.empty()) return;
    found_.add_notices(fmt::format("{} also changed by {}. That went the other way, or was undone.",
                                   symptom_.whole.name(), Join(aside, ", ")));
  }

 private:
  struct Finding {
    v1::Culprit culprit;
    v1::MetricDiff metric;
    Size size;
    bool is_aside = false;
  };

  // For two commits between which `reading` has shown a change.
  void Explain(const std::string& old, const std::string& young, const Reading& reading) {
    const Hashes line = commits_.Line(old, young);
    if (Narrow(line, reading.size)) return;
    Report(old, young, reading, commits_.Between(old, young),
           line.size() == 2 ? "A second measurement did not show the change again."
                            : "No single one shows the change clearly. It may be spread over "
                              "several, or need a longer --max-time.");
  }

  // Samples further for as long as it is unclear.
  Reading Settle(const std::string& old, const std::string& young, Size expected,
                 bool confirms = false) {
    const int first = confirms ? 1 : 0;
    Reading reading;
    for (int effort = first; effort <= kMostEffort; ++effort) {
      const Hashes cases = effort == first ? cases_ : Hashes{cases_[0]};
      reading =
          Read(symptom_, log_.Take({old, young, cases, effort, threshold_, confirms}), expected);
      if (reading.says != Says::kUnclear) break;
    }
    return reading;
  }

  // The change is thought to lie on the line, whose ends can be measured. False if nothing has been
  // reported.
  bool Narrow(std::span<const std::string> line, Size size) {
    std::vector<std::size_t> inner;
    for (std::size_t i = 1; i + 1 < line.size(); ++i) inner.push_back(i);
    std::ranges::stable_sort(inner, {},
                             [&](std::size_t i) { return std::max(i, line.size() - 1 - i); });
    for (const std::size_t i : inner) {
      if (unusable_.contains(line[i])) continue;
      const Reading first = Settle(line.front(), line[i], size);
      if (first.says != Says::kNothing) return Halve(line, i, first, size);
      unusable_.insert(line[i]);
    }
    return Conclude(line, size);
  }

  bool Halve(std::span<const std::string> line, std::size_t middle, const Reading& first,
             Size size) {
    if (first.says == Says::kAbsent) return Narrow(line.subspan(middle), size);
    const bool is_in_first = first.says == Says::kPresent;
    if (is_in_first) Explain(line.front(), line[middle], first);
    if (is_in_first && Explains(symptom_, first.size, size)) return true;
    const Reading second = Settle(line[middle], line.back(), size);
    if (second.says == Says::kPresent) Explain(line[middle], line.back(), second);
    return is_in_first || second.says == Says::kPresent ||
           (second.says == Says::kAbsent && Narrow(line.first(middle + 1), size));
  }

  // No commit between the line's ends can be measured.
  bool Conclude(std::span<const std::string> line, Size size) {
    const Reading reading = Settle(line.front(), line.back(), size, /*confirms=*/true);
    if (reading.says != Says::kPresent || reading.size.value_or(0) * size.value_or(0) < 0)
      return false;
    Hashes candidates = commits_.Between(line.front(), line.back());
    for (std::size_t i = 1; i < line.size(); ++i) {
      for (const Hashes& merged : commits_.MergedLines(line[i - 1], line[i])) {
        if (Enter(merged, reading, candidates)) return true;
      }
    }
    Report(line.front(), line.back(), reading, candidates,
           candidates.size() == 1 ? ""
                                  : "They cannot be told apart, since the case does not build, "
                                    "or gives no clear result, between them.");
    return true;
  }

  // Looks for the change that `merge` has shown within a merged branch. True if that has all of it.
  // The commits of a branch that gives a clear result leave `candidates`.
  bool Enter(std::span<const std::string> line, const Reading& merge, Hashes& candidates) {
    while (line.size() > 1) {
      const Reading reading = Settle(line.front(), line.back(), merge.size);
      if (reading.says == Says::kUnclear) break;
      if (reading.says == Says::kNothing) {
        const StepRequest alone{line.back(), line.back(), {cases_[0]}};
        const bool is_last_usable = Read(symptom_, log_.Take(alone), {}).says != Says::kNothing;
        line = is_last_usable ? line.subspan(1) : line.first(line.size() - 1);
        continue;
      }
      for (const std::string& cleared : commits_.Between(line.front(), line.back()))
        std::erase(candidates, cleared);
      if (reading.says == Says::kAbsent) break;
      // A branch that has more, or another change, was not merged as it stood.
      const Share share = ShareOf(symptom_, reading.metric, merge.metric);
      if (share == Share::kAll || share == Share::kLess)
        Explain(line.front(), line.back(), reading);
      return share == Share::kAll;
    }
    return false;
  }

  void Report(const std::string& old, const std::string& young, const Reading& reading,
              const Hashes& candidates, const std::string& doubt) {
    v1::Culprit& culprit = changes_.emplace_back(Finding{{}, reading.metric, reading.size}).culprit;
    culprit.set_case_name(symptom_.whole.name());
    *culprit.mutable_commit() = commits_.Describe(young);
    *culprit.mutable_baseline() = commits_.Describe(old);
    culprit.mutable_candidates()->Assign(candidates.begin(), candidates.end());
    culprit.set_doubt(doubt);
    culprit.set_run_id(reading.run_id);
    culprit.set_message(reading.diff.message());
    culprit.set_verdict(symptom_.whole.verdict());
    if (symptom_.kind == Symptom::Kind::kOutputs) {
      culprit.set_verdict(v1::VERDICT_CHANGED);
      culprit.set_message("It computes something else from here on.");
    }
    if (symptom_.kind != Symptom::Kind::kMetric) return;
    culprit.set_metric(reading.metric.name());
    if (reading.metric.has_change()) culprit.set_change(reading.metric.change());
    if (reading.metric.has_interval()) *culprit.mutable_interval() = reading.metric.interval();
    if (symptom_.metric.has_change()) culprit.set_whole_change(symptom_.metric.change());
    culprit.set_partial(ShareOf(symptom_, reading.metric, symptom_.metric) == Share::kLess);
  }

  const Commits& commits_;
  StepLog& log_;
  const Symptom& symptom_;
  v1::Bisection& found_;
  // The first is its own.
  std::vector<std::string> cases_;
  std::optional<double> threshold_;
  std::set<std::string> unusable_;
  std::vector<Finding> changes_;
};

// Whether more samples could decide it. Other terms or outputs leave a case inconclusive for good.
bool IsNoisy(const v1::CaseDiff& diff) {
  return diff.verdict() == v1::VERDICT_INCONCLUSIVE && diff.terms().empty() &&
         !diff.outputs_changed();
}

bool LooksChanged(const v1::CaseDiff& diff) {
  return std::ranges::any_of(diff.metrics(), [](const v1::MetricDiff& metric) {
    return metric.gates() && metric.has_interval() &&
           std::abs(metric.change()) > metric.threshold();
  });
}

// Says what is left out, besides the cases that are unchanged.
void NoteUnfollowed(const std::map<std::string, v1::CaseDiff>& cases, v1::Bisection& found) {
  constexpr std::size_t kMostNamed = 5;
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [name, diff] : cases) {
    if (diff.verdict() == v1::VERDICT_UNCHANGED || !SymptomsOf(diff).empty()) continue;
    by_reason[diff.baseline_status() == v1::CASE_STATUS_COMPILE_ERROR ? "it does not build at GOOD"
              : !diff.terms().empty() ? "its terms differ, which --same-suite avoids"
                                      : "it is " + Word(diff.verdict()) + " between the ends"]
        .push_back(name);
  }
  for (auto& [reason, names] : by_reason) {
    if (names.size() > kMostNamed) {
      names[kMostNamed] = fmt::format("and {} more", names.size() - kMostNamed);
      names.resize(kMostNamed + 1);
    }
    found.add_notices(fmt::format("Not followed, since {}: {}.", reason, Join(names, ", ")));
  }
}

}  // namespace

void Bisect(const Commits& commits, const std::string& good, const std::string& bad,
            const Measure& measure, v1::Bisection& found) {
  StepLog log(commits, measure, found);
  std::map<std::string, v1::CaseDiff> cases;
  std::vector<Symptom> symptoms;
  std::vector<const v1::BisectStep*> proofs;
  for (StepRequest ends{good, bad}; ends.effort <= kMostEffort; ++ends.effort) {
    const v1::BisectStep& step = log.Take(ends);
    for (const v1::CaseDiff& diff : step.cases()) {
      cases[diff.name()] = diff;
      std::ranges::move(SymptomsOf(diff), std::back_inserter(symptoms));
    }
    proofs.resize(symptoms.size(), &step);
    ends.cases.clear();
    for (const v1::CaseDiff& diff : step.cases()) {
      if (IsNoisy(diff) && (symptoms.empty() || LooksChanged(diff)))
        ends.cases.push_back(diff.name());
    }
    if (ends.cases.empty()) break;
  }
  NoteUnfollowed(cases, found);
  if (symptoms.empty()) found.add_notices("No case has been shown to change between the two ends.");
  for (std::size_t i = 0; i < symptoms.size(); ++i) {
    Search(commits, log, std::span(symptoms).subspan(i), found)
        .Run(good, bad, Read(symptoms[i], *proofs[i], std::nullopt));
  }
}

}  // namespace gpubench::client
