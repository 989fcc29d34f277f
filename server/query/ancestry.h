// Puts a history's points into the order of their commits.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gpubench/v1/history.pb.h"
#include "storage/database.h"

namespace gpubench::query {

// By what the runs have recorded of their commits' ancestors.
class Ancestry {
 public:
  explicit Ancestry(storage::Database& db) : db_(db) {}

  // Each commit's points come together, and after those of its ancestors. Otherwise the order
  // stays.
  std::vector<v1::HistoryPoint> Sorted(const std::vector<v1::HistoryPoint>& points);

  // As v1::ChangePoint::commits.
  std::uint32_t CommitsBetween(const v1::HistoryPoint& before, const v1::HistoryPoint& after);

 private:
  storage::Database& db_;
};

}  // namespace gpubench::query
