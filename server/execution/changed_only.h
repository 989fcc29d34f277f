// Leaving the cases that have not changed out of a group.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/measure/measure.h"

namespace gpubench::execution {

class ChangedPart {
 public:
  // `identical` are names of cases that both sides have. One whose arguments do not fit its code
  // stays, and fails.
  ChangedPart(const Group& whole, std::span<const Built> builds, std::set<std::string> identical);

  // What is left to measure. It keeps every reference.
  const Group& group() const { return group_; }
  const std::vector<Built>& builds() const { return builds_; }

  // Adds the results of the identical cases to those of the others.
  void Complete(measure::Results& results) const;

 private:
  Group group_;
  std::vector<Built> builds_;
  measure::Results identical_;
};

}  // namespace gpubench::execution
