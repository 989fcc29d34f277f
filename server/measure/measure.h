// From a group that is built to its results.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/plan/plan.h"
#include "server/pool/lease.h"

namespace gpubench::measure {

// What a search asks of the sampling.
struct Race {
  // A case that is clearly slower than this is dropped.
  std::optional<Seconds> time_to_beat = {};
  // All cases take the same rounds, so that any two can be compared as a pair.
  bool keeps_together = false;
};

struct Settings {
  // With its defaults filled in.
  v1::RunConfig config;
  // How many pairs the whole run compares.
  std::size_t comparisons = 1;
  // Gives artifacts and input files.
  ContentReader read;
  // For outputs on their way from one worker to another.
  std::filesystem::path scratch;
  // The CUDA Toolkit's folder, where the kernel timer may find CUPTI.
  std::string toolkit;
  // Reserves so many positions in the run for cases that the plan does not have, and gives the
  // first.
  std::function<std::uint32_t(std::uint32_t count)> take_positions;
  TimeSource now = std::chrono::steady_clock::now;
  // Told each step as it begins, for Progress.step.
  std::function<void(const std::string& step)> stepped = [](const std::string&) {};
  Race race = {};
};

// The contents of .ncu-rep files or, with GOAL_DISASSEMBLE, serialized v1::Assembly messages.
using Profiles = std::map<v1::Side, std::string>;

// The results of a group's reported cases, in their order.
struct Results {
  std::vector<v1::CaseResult> current;
  std::vector<v1::CaseResult> baseline;
  Profiles profiles;
  // How many more cases these are than the plan had, as when a command has many.
  std::uint32_t unplanned = 0;
  // With GOAL_TUNE: how the search stands after these, and how many of its trials it has given up.
  std::optional<v1::Search> search = {};
  std::uint32_t untried = 0;
  // With GOAL_DISASSEMBLE: what the first calls of Python cases have compiled.
  std::map<v1::Side, std::vector<wire::DeviceCode>> device_code = {};
};

// Whether any of the group's cases has something to run. `builds` has an entry for each case.
bool NeedsDevice(const Group& group, std::span<const Built> builds);

// The results of a group that is only built, or has nothing to run.
Results ReportBuilds(const Group& group, std::span<const Built> builds);

// For a group that NeedsDevice(). Whatever a case does ends as its status, and the others go on
// without it. Throws Error only for a cancellation and for a fault of the device or the daemon.
Results MeasureGroup(const Group& group, std::span<const Built> builds, pool::Lease& lease,
                     const Settings& settings);

}  // namespace gpubench::measure
