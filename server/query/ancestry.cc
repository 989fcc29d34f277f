#include "server/query/ancestry.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <unordered_map>

#include "storage/runs.h"

namespace gpubench::query {

std::vector<v1::HistoryPoint> Ancestry::Sorted(const std::vector<v1::HistoryPoint>& points) {
  std::unordered_map<std::string, std::vector<std::size_t>> by_commit;
  for (std::size_t i = 0; i < points.size(); ++i) by_commit[points[i].git().commit()].push_back(i);
  std::vector<v1::HistoryPoint> sorted;
  const std::function<void(const std::string&)> add = [&](const std::string& commit) {
    const auto own = by_commit.extract(commit);
    if (!own) return;
    std::vector<std::string> due;
    for (const std::size_t i : own.mapped()) {
      const v1::GitContext git = storage::GitOf(db_, points[i].run_id());
      std::ranges::copy_if(
          git.ancestors() | std::views::reverse, std::back_inserter(due),
          [&](const std::string& ancestor) { return by_commit.contains(ancestor); });
    }
    std::ranges::for_each(due, add);
    for (const std::size_t i : own.mapped()) sorted.push_back(points[i]);
  };
  by_commit.erase("");
  for (const v1::HistoryPoint& point : points) {
    if (point.git().commit().empty()) sorted.push_back(point);
    add(point.git().commit());
  }
  return sorted;
}

std::uint32_t Ancestry::CommitsBetween(const v1::HistoryPoint& before,
                                       const v1::HistoryPoint& after) {
  const v1::GitContext newer = storage::GitOf(db_, after.run_id());
  const auto place = std::ranges::find(newer.ancestors(), before.git().commit());
  if (place == newer.ancestors().end()) return 0;
  const v1::GitContext older = storage::GitOf(db_, before.run_id());
  if (older.shallow()) return place - newer.ancestors().begin() + 1;
  // A merged branch's commits may be older than `before`.
  const std::set<std::string> known(older.ancestors().begin(), older.ancestors().end());
  return std::ranges::count_if(newer.ancestors(),
                               [&](const std::string& commit) { return !known.contains(commit); });
}

}  // namespace gpubench::query
