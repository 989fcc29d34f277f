// The numbers that a case reports.
#pragma once

#include "gpubench/v1/device.pb.h"
#include "server/measure/contestant.h"

namespace gpubench::measure {

// The smallest change in one sample's time that means something on this device.
Seconds TimeFloor(const v1::Device& device, const v1::Calibration& calibration);

// For a case that has at least one round.
v1::Metric TimeMetric(const Contestant& contestant, Seconds floor);

// These append to the case's result.

// `time`, and what follows from it. `reference` may be null.
void AddTimeMetrics(Contestant& contestant, const Contestant* reference, const v1::Device& device,
                    const v1::Calibration& calibration);

// The suite's signals. Those that need a time are left out where there is none.
void AddSignals(Contestant& contestant, const Group& group);

// `memory`, and what the compiler reported.
void AddResourceMetrics(Contestant& contestant, const Group& group);

}  // namespace gpubench::measure
