#include "server/execution/leaders.h"

#include <algorithm>

namespace gpubench::execution {

std::vector<storage::Overtaken> Leaders::Add(std::span<v1::CaseResult> results) {
  std::vector<std::pair<double, v1::CaseResult*>> timed;
  for (v1::CaseResult& result : results) {
    const auto time = std::ranges::find(result.metrics(), "time", &v1::Metric::name);
    // A command's cases have no timer, and are no rivals.
    if (time != result.metrics().end() && result.timer() != v1::TIMER_UNSPECIFIED)
      timed.emplace_back(time->value(), &result);
  }
  // The fastest first, so that none of these overtakes another.
  std::ranges::sort(timed);
  std::vector<storage::Overtaken> overtaken;
  for (const auto& [time, result] : timed) {
    for (const bool of_variant : {false, true}) {
      const Leader own{result->name(), time};
      const auto [known, is_first] = leaders_.try_emplace(
          {result->kernel(), result->shape(), result->timer(), of_variant ? result->variant() : ""},
          own);
      if (!is_first && known->second.time <= time) continue;
      if (!is_first) overtaken.push_back({std::exchange(known->second, own).name, of_variant});
      of_variant ? result->set_best_of_variant(true) : result->set_best(true);
    }
  }
  return overtaken;
}

}  // namespace gpubench::execution
