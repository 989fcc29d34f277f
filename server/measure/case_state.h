// A case while it is being measured.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/plan/plan.h"

namespace gpubench::measure {

// What one round gave for one case.
struct Round {
  Seconds time;
  std::size_t samples = 0;
  std::size_t capped = 0;
  Seconds uncapped_time;
  wire::DeviceState state;
};

// What a case has given since its sampling last began.
struct Record {
  std::vector<Round> rounds;
  // For each round, the outputs that signals read.
  std::vector<Reductions> outputs;
  std::vector<v1::Turn> turns;
  v1::StopReason stop_reason = v1::STOP_REASON_UNSPECIFIED;
};

struct CaseState {
  const Case& plan;
  const Built& built;
  // Has no status while the case is still in the running. Warnings and the log gather here.
  v1::CaseResult result;
  // Whether it has passed its first check, which a restart of the group need not repeat.
  bool passed = false;
  // Its outputs after each check on the first inputs.
  std::vector<Reductions> checked_outputs;
  Record record;
  // For Python.
  std::optional<wire::FirstCall> first_call;
  // Whether its `check` has judged it.
  bool judged = false;

  bool live() const { return result.status() == v1::CASE_STATUS_UNSPECIFIED; }
  // Whether it is to get a time.
  bool timed() const { return live() && plan.timed && plan.reported; }
  // Whether it was not built, and might have been on a host with every compiler.
  bool lacks_compiler() const {
    return built.result.outcome() == wire::BuildResult::OUTCOME_NO_COMPILER ||
           built.result.may_need_compiler();
  }
  void End(v1::CaseStatus status, const std::string& message);
  void Log(const std::string& text);
};

using CaseStates = std::vector<CaseState*>;

// One for each case. Those that are skipped, or did not build, have already ended.
std::vector<CaseState> Enter(const Group& group, std::span<const Built> builds);

// Those of one side that are live.
CaseStates LiveOn(v1::Side side, std::span<CaseState> cases);

// The side's first reference that is live; null if there is none.
CaseState* ReferenceOf(v1::Side side, std::span<CaseState> cases);

// The live case of the baseline that has the name of `current`; null if there is none.
CaseState* BaselineOf(const CaseState& current, std::span<CaseState> cases);

}  // namespace gpubench::measure
