// A case while it is being measured.
#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/measure/measure.h"

namespace gpubench::measure {

// What one round gave for one case.
struct Round {
  Seconds time;
  std::size_t samples = 0;
  std::size_t capped = 0;
  Seconds uncapped_time;
  wire::DeviceState state;
  // With the kernel timer: each kernel's mean time in a sample, by name.
  std::map<std::string, Seconds> kernels;
};

// What one measurement of a case has given.
struct Record {
  // How many rounds it has had, and its share of the time that they took.
  std::uint32_t count = 0;
  Seconds spent{};
  v1::StopReason stop_reason = v1::STOP_REASON_UNSPECIFIED;
  // Whether the baseline can run no more, so that this is never discarded for a new measurement.
  bool is_final = false;
  // How many of its turns had the host's delays between their kernels.
  std::size_t turns_with_host = 0;
  // The samples in which no thread lost its core. Threads that wait for each other stall when one
  // does.
  std::vector<double> undisturbed_samples;
  // A command leaves these three empty.
  std::vector<Round> rounds;
  // For each round, the outputs that signals read.
  std::vector<Reductions> outputs;
  std::vector<v1::Turn> turns;
};

// How far the checks of a case's timed calls have come.
struct Scrutiny {
  // Single launches that were timed and then checked, and the time that all checks have taken.
  std::size_t checked_calls = 0;
  Seconds check_time{};
  // Set if its rounds need so many samples to hold its slow launches.
  std::size_t least_samples = 0;
  // Whether each timed launch is to get new input values, and whether its own repeats are the
  // cause.
  bool needs_fresh_values = false;
  bool is_suspect = false;
  // Whether its Python `setup` has made other arrays for another seed.
  bool has_new_arguments = false;
  wire::Renewal renewal = wire::RENEWAL_IN_PLACE;
  // Whether new values have taken an untimed call.
  bool was_rebound = false;
};

struct CaseState {
  const Case& plan;
  const Built& built;
  // Has no status until the case ends. Warnings and the log gather here.
  v1::CaseResult result;
  // Whether it has passed its first check, which a restart of the group need not repeat.
  bool passed = false;
  // Whether a SIGKILL has ended it, which the host may have sent for want of memory.
  bool was_killed = false;
  // Whether it has ended by waiting for the GPU behind the stream blocker.
  bool was_blocked = false;
  // Whether its outputs have been compared with its baseline's.
  bool has_met_baseline = false;
  // Its outputs after each check on the first inputs, and the leaves among them.
  std::vector<Reductions> checked_outputs;
  std::vector<wire::Buffer> leaves;
  Record record;
  // The last measurement that was discarded. It serves if the baseline can give no other.
  Record discarded;
  // For a baseline: the case that it takes its rounds with, how often it has failed since the group
  // last started, and the warning about its first failure after passing its check.
  CaseState* partner = nullptr;
  std::size_t failures = 0;
  std::string flaky_warning;
  // For a kind whose worker reports on it.
  std::optional<wire::FirstCall> first_call;
  // For its next process. The sides of a pair have the same.
  std::uint32_t heap_layout = 0;
  // Whether its `check` has judged it.
  bool judged = false;
  // From its first check, as in Inspection.
  std::optional<double> error;
  std::string weakness;
  Scrutiny scrutiny;

  bool live() const { return result.status() == v1::CASE_STATUS_UNSPECIFIED; }
  // Whether it is to get a time.
  bool timed() const { return live() && plan.timed && (plan.reported || plan.gives_speedups); }
  // Whether its slow launches are its own work, and so are not capped.
  bool counts_tail() const { return scrutiny.least_samples > 0; }
  // Whether it was not built, and might have been on a host with every compiler.
  bool lacks_compiler() const {
    return built.result.outcome() == wire::BuildResult::OUTCOME_NO_COMPILER ||
           built.result.may_need_compiler();
  }
  // Makes room for a new measurement, unless the record is final.
  void DiscardRecord() {
    if (!record.is_final && record.count > 0) discarded = std::exchange(record, {});
  }
  void End(v1::CaseStatus status, const std::string& message);
  void End(const wire::Failure& failure);
  // Takes its end back.
  void Revive();
  void Log(const std::string& text);
};

using CaseStates = std::vector<CaseState*>;

// Thrown when a case has ended in a way that may have harmed the others, or that changes what they
// are compared with. The group then starts again without it.
struct StartAgain : std::exception {
  explicit StartAgain(CaseStates ended = {}) : culprits(std::move(ended)) {}

  // The cases that have just failed to load or to run, if that is the cause.
  CaseStates culprits;
};

// Some or all of a group's cases, with what they are measured on.
struct GroupContext {
  const Group& group;
  std::span<CaseState> cases;
  pool::Lease& lease;
  const Settings& settings;

  const DeviceTraits& traits() const { return TraitsOf(lease.device()); }
  bool IsTimedOnHost(const Case& plan) const {
    return traits().runs_on_host || plan.program.timer() == v1::TIMER_WALL;
  }
};

// One for each case. Those that are skipped, or did not build, have already ended.
std::vector<CaseState> Enter(const Group& group, std::span<const Built> builds);

// Whether its entries are `__global__` functions, so that none of its code runs on the host.
bool LaunchesKernels(const Case& plan);

// Those of one side that are live.
CaseStates LiveOn(v1::Side side, std::span<CaseState> cases);

// The side's first reference that is live; null if there is none.
CaseState* ReferenceOf(v1::Side side, std::span<CaseState> cases);

// The live case of the baseline that has the name of `current`; null if there is none.
CaseState* BaselineOf(const CaseState& current, std::span<CaseState> cases);

}  // namespace gpubench::measure
