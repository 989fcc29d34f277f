// A diff of results that are at hand.
#pragma once

#include <span>

#include "gpubench/v1/service.pb.h"
#include "server/analysis/diff.h"

namespace gpubench::analysis {

inline v1::DiffRunsResponse DiffOf(std::span<const v1::CaseResult> baseline,
                                   std::span<const v1::CaseResult> current,
                                   const DiffOptions& options) {
  std::vector<const v1::CaseResult*> all;
  const auto list = [&](std::span<const v1::CaseResult> side) {
    std::vector<Listed> listed;
    for (const v1::CaseResult& result : side) {
      listed.push_back({result.name(), result.status(), std::ssize(all)});
      all.push_back(&result);
    }
    return listed;
  };
  const std::vector<Listed> before = list(baseline);
  const DiffResult diff =
      Diff(before, list(current), [&](std::int64_t id) { return *all[id]; }, options);
  v1::DiffRunsResponse response;
  *response.mutable_summary() = diff.summary;
  for (std::size_t i = 0; i < diff.cases.size(); ++i) *response.add_cases() = diff.cases[i];
  return response;
}

}  // namespace gpubench::analysis
