// The numbers that a case reports.
#pragma once

#include "gpubench/v1/device.pb.h"
#include "server/measure/case_state.h"

namespace gpubench::measure {

// The smallest change in one sample's time that means something on this device.
Seconds TimeFloor(const v1::Device& device, const v1::Calibration& calibration);

// For a case that has at least one round.
v1::Metric TimeMetric(const CaseState& state, Seconds floor);

// These append to the case's result.

// `time`, and what follows from it. `reference` may be null.
void AddTimeMetrics(CaseState& state, const CaseState* reference, const v1::Device& device,
                    const v1::Calibration& calibration);

// The suite's signals. Those that need a time are left out where there is none.
void AddSignals(CaseState& state, const Group& group);

// For a case that has passed its check.
void AddOutputSummaries(CaseState& state, const Group& group);

// `compile_time`, `memory`, and what the compiler reported.
void AddBuildMetrics(CaseState& state, const Group& group);

// These two give the metric that they have added.
v1::Metric& AddCompileTime(CaseState& state, double seconds);
v1::Metric& AddResource(CaseState& state, const std::string& name, const std::string& unit,
                        double value);

// Adds `error`, if the case was compared with a reference and has no signal of that name.
void AddError(CaseState& state);

}  // namespace gpubench::measure
