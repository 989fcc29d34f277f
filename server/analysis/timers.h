// Which results may be compared, or stand in one series.
#pragma once

#include "gpubench/v1/result.pb.h"

namespace gpubench::analysis {

// A result need not say which timer it had: a posted one does not, nor one that was only checked,
// nor the values that release 0.1.0 stored for diffs. None of those is of the kernel timer.
inline bool AreComparable(v1::Timer one, v1::Timer other) {
  if (one == v1::TIMER_KERNEL || other == v1::TIMER_KERNEL) return one == other;
  return one == other || one == v1::TIMER_UNSPECIFIED || other == v1::TIMER_UNSPECIFIED;
}

}  // namespace gpubench::analysis
