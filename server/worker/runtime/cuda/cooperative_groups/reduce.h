// A reduction over the lanes of a group, whose result they all get.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <typename T, typename Operation>
T reduce(const coalesced_group& group, T value, Operation combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

}  // namespace cooperative_groups
