// Takes one group of a run from its builds to its results.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "proto/common/mutex.h"
#include "server/build/identical.h"
#include "server/build/run_builds.h"
#include "server/execution/disassembler.h"
#include "server/execution/prepare.h"
#include "server/execution/run_clock.h"
#include "server/measure/measure.h"
#include "server/telemetry/meters.h"

namespace gpubench::execution {

// What runs are built and measured with.
struct Facilities {
  build::BuildQueue& builds;
  pool::LeaseSource& leases;
  telemetry::Meters& meters;
  ContentReader read_file;
  std::filesystem::path scratch;
  // As limits.run_time.
  Seconds time_limit;
  TimeSource now = std::chrono::steady_clock::now;
};

// Called from any of the run's threads.
struct Reporter {
  // `queue_position` is 0 unless the run waits for a device.
  std::function<void(std::uint32_t queue_position, const std::string& activity)> doing;
  // A group's results, to be stored as one, and Progress.seconds.
  std::function<void(measure::Results results, Seconds taken)> measured;
  // Told false while the run waits for a device, and holds none. It must not throw.
  std::function<void(bool is_running)> running;
  // As Progress.step.
  std::function<void(const std::string& step)> stepped = [](const std::string&) {};
};

// Every method throws an Error with kCancelled once `stop` is requested. Thread-safe.
class GroupRunner {
 public:
  // Starts on the plan's builds. Its arguments must outlive it.
  GroupRunner(const Facilities& facilities, const Prepared& prepared, const Reporter& reporter,
              std::stop_token stop);

  // Returns when the group's compilations have ended.
  void WaitForBuilds(const Group& group) { builds_.Wait(group); }

  // Waits for a device, if the group needs one, and tries another if that one is lost. Throws
  // Error if the host has failed.
  measure::Results Run(const Group& group);

  // For a group that the plan does not have. The first starts on its builds, and the second is as
  // Run(). `effort` multiplies the time for a case.
  std::unique_ptr<build::RunBuilds> StartBuilds(const Group& group) const;
  measure::Results Run(const Group& group, build::RunBuilds& builds, const measure::Race& race,
                       double effort = 1);
  std::uint32_t TakePosition() { return free_position_++; }

  // As Progress.seconds.
  Seconds Taken() { return clock_.Taken(); }

 private:
  measure::Results BuildAndMeasure(const Group& group);
  measure::Results MeasureChanged(const Group& group, const std::vector<Built>& builds);
  measure::Results MeasureIfNeeded(const Group& group, const std::vector<Built>& builds,
                                   const measure::Settings& settings);
  measure::Results UnlessHostFailed(measure::Results results) const;
  std::unique_ptr<pool::Lease> Acquire();
  measure::Results Measure(const Group& group, const std::vector<Built>& builds,
                           const measure::Settings& settings);
  std::string Fetch(const std::string& digest) const;

  const Facilities& facilities_;
  const Prepared& prepared_;
  const Reporter& reporter_;
  const std::stop_token stop_;
  build::RunBuilds builds_;
  // Set for `changed_only`.
  std::optional<build::IdenticalCases> identical_;
  Disassembler disassembler_;
  std::atomic<std::uint32_t> free_position_;
  const measure::Settings settings_;
  RunClock clock_;
  // Held while waiting for a device, so that a run has one place in the queue.
  Mutex queue_mutex_;
};

}  // namespace gpubench::execution
