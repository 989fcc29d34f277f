// Confirms the winner among a search's finalists.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "gpubench/v1/diff.pb.h"

namespace gpubench::search {

// Each finalist's metric, from rounds that all have taken together. Empty for one that has failed.
using Measurement = std::vector<std::optional<v1::Metric>>;

struct Standing {
  std::size_t winner = 0;
  // It had no part in choosing the winner, so luck does not flatter that one.
  Measurement last;
  // For each finalist: whether it works, and is not proved worse than the winner.
  std::vector<bool> ties;
  // The winner against the first finalist. Empty if that one has won or failed.
  std::optional<v1::MetricDiff> against_first;
};

// The first finalist leads until another is proved better, by more than `threshold` or else the
// metric's own. All are then measured again. Empty if every one has failed.
std::optional<Standing> Confirm(const std::function<Measurement()>& measure,
                                std::optional<double> threshold);

// Joins several measurements where one has few rounds, as that of an untimed kernel's signal does.
Measurement Pooled(const std::function<Measurement()>& measure);

}  // namespace gpubench::search
