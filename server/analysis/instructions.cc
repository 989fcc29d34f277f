#include "server/analysis/instructions.h"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace gpubench::analysis {
namespace {

// Loads and stores, whose kinds end in a width; atomics, barriers, and the tensor cores.
bool IsCostly(const std::string& kind) {
  return kind.find('.') != std::string::npos || kind.starts_with("ATOM") ||
         kind.starts_with("RED") || kind == "BAR" || kind.find("MMA") != std::string::npos ||
         kind.starts_with("UTMA");
}

}  // namespace

void CompareInstructions(const v1::CaseResult& baseline, const v1::CaseResult& current,
                         v1::CaseDiff& diff) {
  if (baseline.instructions().empty() || current.instructions().empty()) return;
  std::map<std::string, v1::InstructionChange> kinds;
  for (const auto& [kind, count] : baseline.instructions()) kinds[kind].set_baseline(count);
  for (const auto& [kind, count] : current.instructions()) kinds[kind].set_current(count);
  std::vector<v1::InstructionChange> changes;
  for (auto& [kind, change] : kinds) {
    change.set_kind(kind);
    if (change.baseline() != change.current()) changes.push_back(change);
  }
  std::ranges::stable_sort(changes, std::greater(), [](const v1::InstructionChange& change) {
    return std::pair(IsCostly(change.kind()),
                     std::abs(std::int64_t{change.current()} - change.baseline()));
  });
  diff.mutable_instructions()->Add(changes.begin(), changes.end());
}

}  // namespace gpubench::analysis
