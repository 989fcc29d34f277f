// Seeing one run through: build, lease, measure, report, group by group.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "server/execution/prepare.h"
#include "server/measure/measure.h"

namespace gpubench::runs {

// Called from any of the run's threads.
struct Reporter {
  // `queue_position` is 0 unless the run waits for a device.
  std::function<void(std::uint32_t queue_position, const std::string& activity)> doing;
  // A group's results, to be stored as one, and Progress.seconds.
  std::function<void(const measure::Results& results, Seconds taken)> measured;
};

// Returns when every group has been reported. Uses all of the run's devices that are free. Throws
// an Error with kCancelled when `stop` is requested, and any other for the daemon's own faults
// and for a run that takes longer than the limit.
void Execute(Context& context, const Prepared& prepared, const Reporter& reporter,
             const std::stop_token& stop);

}  // namespace gpubench::runs
