#include "server/analysis/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "proto/common/words.h"
#include "server/analysis/case_diff.h"
#include "server/analysis/notices.h"
#include "server/analysis/rounds.h"

namespace gpubench::analysis {
namespace {

// The largest change for the worse among the metrics that gave the case its verdict.
double Harm(const v1::CaseDiff& diff) {
  double harm = std::numeric_limits<double>::lowest();
  for (const v1::MetricDiff& metric : diff.metrics()) {
    const bool jitter =
        metric.kind() == v1::METRIC_KIND_COMPILE_TIME && metric.verdict() != v1::VERDICT_REGRESSED;
    if (!metric.gates() || jitter || metric.verdict() != diff.verdict()) continue;
    harm =
        std::max(harm, metric.better() == v1::BETTER_HIGHER ? -metric.change() : metric.change());
  }
  return harm;
}

// The geometric mean of the changes in time.
class MeanChange {
 public:
  void Add(const Judgement& time) {
    if (time.diff.baseline() <= 0 || time.diff.current() <= 0) return;
    log_ratios_.push_back(std::log(time.diff.current() / time.diff.baseline()));
    if (time.log_ratio) uncertainties_.push_back(*time.log_ratio);
  }

  void Set(v1::DiffSummary& summary) const {
    if (log_ratios_.empty()) return;
    const double mean = Mean(log_ratios_);
    summary.set_time_change(std::expm1(mean));
    if (uncertainties_.size() < log_ratios_.size()) return;
    // Drift between two runs moves all cases together, so there the errors do not average out.
    double total = 0;
    if (summary.paired()) {
      total = OfSum(uncertainties_).HalfWidth();
    } else {
      for (const Uncertainty& uncertainty : uncertainties_) total += uncertainty.HalfWidth();
    }
    const double half_width = total / static_cast<double>(log_ratios_.size());
    summary.mutable_time_change_interval()->set_low(std::expm1(mean - half_width));
    summary.mutable_time_change_interval()->set_high(std::expm1(mean + half_width));
  }

 private:
  std::vector<double> log_ratios_;
  std::vector<Uncertainty> uncertainties_;
};

class Differ {
 public:
  Differ(const std::vector<Listed>& baseline, const std::vector<Listed>& current,
         const ResultReader& read, const DiffOptions& options)
      : current_(current),
        read_(read),
        options_(options),
        notices_(options),
        missing_metrics_(options.is_shard ? std::set<std::string>() : options.rules.metrics) {
    for (const Listed& listed : baseline) unmatched_[listed.name] = &listed;
    comparisons_ = CountComparisons();
  }

  DiffResult Run() {
    for (const Listed& listed : current_) {
      const std::optional<v1::CaseResult> before = TakeBaseline(listed.name);
      const v1::CaseResult now = read_(listed.id);
      Add(before ? &*before : nullptr, &now);
      if (before) NoteFailedReferences(*before, now);
    }
    // In a sweep of several batches, a reference has a result in only one of them.
    for (const Listed& listed : current_) references_.erase(listed.name);
    for (const auto& [name, sides] : references_) AddReference(sides.first, sides.second);
    // An empty shard has removed nothing.
    while (!current_.empty() && !unmatched_.empty()) {
      const v1::CaseResult before = *TakeBaseline(std::string(unmatched_.begin()->first));
      Add(&before, nullptr);
    }
    Summarize();
    return std::move(result_);
  }

 private:
  // How many comparisons could fail the gate by chance.
  std::size_t CountComparisons() const {
    std::size_t count = 0;
    for (const Listed& listed : current_) {
      const auto twin = unmatched_.find(listed.name);
      if (twin == unmatched_.end() || twin->second->status != v1::CASE_STATUS_OK) continue;
      count += std::ranges::count_if(read_(listed.id).metrics(), [](const v1::Metric& metric) {
        return Gates(metric) && !metric.exact() && metric.kind() != v1::METRIC_KIND_COMPILE_TIME;
      });
    }
    return std::max<std::size_t>(count, 1);
  }

  std::optional<v1::CaseResult> TakeBaseline(const std::string& name) {
    const auto twin = unmatched_.extract(name);
    if (!twin) return std::nullopt;
    v1::CaseResult result = read_(twin.mapped()->id);
    if (result.reference() == result.name()) result.set_reference(name);
    result.set_name(name);
    return result;
  }

  // A reference that the selection left out has no results, but its cases tell how it fared.
  void NoteFailedReferences(const v1::CaseResult& before, const v1::CaseResult& now) {
    for (const v1::CaseResult& failed : now.failed_references()) {
      const auto is_it = [&](const std::string& name) {
        return VariantOfName(name) == VariantOfName(failed.name());
      };
      v1::CaseResult then;
      if (is_it(before.reference())) {
        then.set_status(v1::CASE_STATUS_OK);
      } else if (before.terms().empty() || before.status() != v1::CASE_STATUS_OK ||
                 std::ranges::any_of(before.failed_references(), is_it, &v1::CaseResult::name)) {
        continue;
      }
      references_.try_emplace(failed.name(), then, failed);
    }
  }

  void AddReference(const v1::CaseResult& then, const v1::CaseResult& now) {
    const v1::CaseResult before = TakeBaseline(now.name()).value_or(then);
    Add(before.status() == v1::CASE_STATUS_UNSPECIFIED ? nullptr : &before, &now);
  }

  CaseJudgement Judged(const v1::CaseResult* before, const v1::CaseResult* now) {
    static const CaseHistory kNoHistory;
    const std::string& name = (now != nullptr ? now : before)->name();
    const auto history = options_.history.find(name);
    const auto stand_in = options_.stand_ins.find(name);
    const bool has_stand_in = stand_in != options_.stand_ins.end();
    const std::function<double(const std::string&)> largest_jump = [&](const std::string& metric) {
      if (!jumps_.contains(metric)) jumps_[metric] = LargestJump(options_.history, metric);
      return jumps_[metric];
    };
    CaseJudgement judged =
        JudgeCase(before, now,
                  {.metrics = {options_.paired, options_.threshold, comparisons_},
                   .pairing = {options_.paired,
                               has_stand_in ? stand_in->second.same_inputs : options_.same_inputs,
                               &options_.baseline_names},
                   .history = history == options_.history.end() ? kNoHistory : history->second,
                   .largest_jump = largest_jump,
                   .named_metrics = options_.rules.metrics});
    if (has_stand_in) NoteStandIn(stand_in->second, judged);
    if (const auto old = options_.baseline_names.find(name); old != options_.baseline_names.end())
      judged.diff.set_baseline_name(old->second);
    judged.diff.set_fails_gate(FailsGate(judged.account, options_.rules));
    return judged;
  }

  static void NoteStandIn(const StandIn& stand_in, CaseJudgement& judged) {
    v1::CaseDiff& diff = judged.diff;
    diff.set_baseline_run_id(stand_in.run_id);
    Warn(diff, v1::Warning::KIND_CONDITIONS,
         fmt::format(
             "The baseline run {}, so its result in run {}, an earlier one of that branch, serves.",
             stand_in.replaces_failure ? "failed this case" : "did not measure this case",
             stand_in.run_id));
    if (stand_in.replaces_failure &&
        (diff.verdict() == v1::VERDICT_UNCHANGED || diff.verdict() == v1::VERDICT_IMPROVED))
      diff.set_verdict(judged.account.verdict = v1::VERDICT_FIXED);
  }

  void Add(const v1::CaseResult* before, const v1::CaseResult* now) {
    constexpr std::size_t kMostMetrics = 5000;
    const CaseJudgement judged = Judged(before, now);
    for (const v1::MetricDiff& metric : judged.diff.metrics()) {
      if (metric.has_baseline() && metric.has_current()) missing_metrics_.erase(metric.name());
      if (result_.metrics.size() < kMostMetrics || options_.rules.metrics.contains(metric.name()))
        result_.metrics.insert(metric.name());
    }
    // None of its metrics can have changed. It has only the compiler's, which not every device has.
    if (now != nullptr && judged.diff.identical()) {
      std::erase_if(missing_metrics_, [&](const std::string& name) {
        return (name != "registers" && name != "spills" && name != "shared_memory") ||
               FindMetric(*now, name) != nullptr;
      });
    }
    if (judged.time) mean_.Add(*judged.time);
    notices_.Add(before, now, judged);
    accounts_.push_back(judged.account);
    ranks_.emplace_back(Rank(judged.diff.verdict()), -Harm(judged.diff));
    result_.cases.Add(judged.diff);
  }

  void Summarize() {
    std::vector<std::size_t> order(ranks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return ranks_[i]; });
    result_.cases.Arrange(order);

    v1::DiffSummary& summary = result_.summary;
    v1::VerdictCount* count = nullptr;
    for (const std::size_t i : order) {
      if (count == nullptr || count->verdict() != accounts_[i].verdict)
        count = summary.add_counts();
      count->set_verdict(accounts_[i].verdict);
      count->set_cases(count->cases() + 1);
    }
    summary.set_paired(options_.paired);
    mean_.Set(summary);
    for (const std::string& notice : notices_.Texts()) summary.add_notices(notice);
    *summary.mutable_gate() = DecideGate(accounts_, options_.rules,
                                         {options_.baseline_missing || options_.shards_overlap,
                                          missing_metrics_, options_.cut_short});
  }

  const std::vector<Listed>& current_;
  const ResultReader& read_;
  const DiffOptions& options_;
  // The baseline's cases that have not been judged yet.
  std::map<std::string_view, const Listed*> unmatched_;
  std::size_t comparisons_ = 1;
  // By a metric's name.
  std::map<std::string, double> jumps_;
  // Both sides of each reference that has failed and has no result, by its name.
  std::map<std::string, std::pair<v1::CaseResult, v1::CaseResult>> references_;
  Notices notices_;
  MeanChange mean_;
  std::set<std::string> missing_metrics_;
  // These two have an entry for each case that has been judged.
  std::vector<Account> accounts_;
  std::vector<std::pair<int, double>> ranks_;
  DiffResult result_;
};

}  // namespace

DiffResult Diff(const std::vector<Listed>& baseline, const std::vector<Listed>& current,
                const ResultReader& read, const DiffOptions& options) {
  return Differ(baseline, current, read, options).Run();
}

}  // namespace gpubench::analysis
