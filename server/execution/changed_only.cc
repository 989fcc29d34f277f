#include "server/execution/changed_only.h"

#include <algorithm>

namespace gpubench::execution {

ChangedPart::ChangedPart(const Group& whole, std::span<const Built> builds,
                         std::set<std::string> identical)
    : group_{.name = whole.name, .buffers = whole.buffers} {
  if (!identical.empty()) identical_ = measure::ReportBuilds(whole, builds);
  for (const auto* side : {&identical_.current, &identical_.baseline}) {
    for (const v1::CaseResult& result : *side) {
      if (result.status() != v1::CASE_STATUS_OK) identical.erase(result.name());
    }
  }
  for (auto* side : {&identical_.current, &identical_.baseline}) {
    std::erase_if(*side,
                  [&](const v1::CaseResult& one) { return !identical.contains(one.name()); });
    for (v1::CaseResult& result : *side) {
      result.set_status(v1::CASE_STATUS_SKIPPED);
      result.set_identical(true);
      result.set_message("It is the same on both sides, so it was not run.");
      // The others say which metrics `--fail-on` could have compared.
      auto& metrics = *result.mutable_metrics();
      metrics.erase(std::ranges::find(metrics, v1::METRIC_KIND_COMPILE_TIME, &v1::Metric::kind));
    }
  }
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const Case& item = whole.cases[i];
    const bool is_identical = identical.contains(item.result.name());
    if (is_identical && !item.reference_rank) continue;
    group_.cases.emplace_back(item).reported &= !is_identical;
    builds_.push_back(builds[i]);
  }
}

void ChangedPart::Complete(measure::Results& results) const {
  const auto add = [](const std::vector<v1::CaseResult>& more, std::vector<v1::CaseResult>& all) {
    all.insert(all.end(), more.begin(), more.end());
    if (!more.empty()) std::ranges::stable_sort(all, {}, &v1::CaseResult::position);
  };
  add(identical_.current, results.current);
  add(identical_.baseline, results.baseline);
}

}  // namespace gpubench::execution
