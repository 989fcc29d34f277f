// Timing a group's cases in rounds, in which they take turns.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "server/measure/group_workers.h"

namespace gpubench::measure {

class Sampler {
 public:
  // Takes on the cases that are to be timed. `workers` must outlive it.
  explicit Sampler(GroupWorkers& workers);

  // Clears the records, runs every case until its cost is known, and sizes its turns by that.
  void WarmUp();

  // Fills each case's record with rounds until its stopping rule is met.
  void SampleUntilPrecise();

  // Takes one more round of those of `loaded` that are timed, and discards it.
  void Exercise(const CaseStates& loaded);

  // For each pair that shares a worker, its verdict on time if that is regressed or improved.
  std::vector<v1::Verdict> Changes() const;

  // A Python side has a process of its own through all rounds, and one process can be faster than
  // another. So each such pair that has changed is measured again, in new processes for each round.
  void ConfirmPythonChanges();

 private:
  // A case with its baseline, if it has one. Both get the same work, and stop together.
  struct Entry {
    CaseStates sides;
    std::uint32_t launches = 1;
    std::uint32_t turns = 1;
    std::uint32_t samples_per_turn = 1;
    Seconds spent{};
    bool is_confirming = false;

    bool IsApart() const {
      return sides.front()->plan.interpreter != sides.back()->plan.interpreter;
    }
  };

  CaseStates Running() const;
  void Size(Entry& entry, const CaseStates& loaded);
  wire::SampleRequest Schedule(const CaseStates& loaded);
  void TakeRound(std::uint32_t round);
  v1::Verdict ChangeOf(const Entry& entry) const;
  std::optional<v1::StopReason> ShouldStop(const Entry& entry) const;

  GroupWorkers& workers_;
  const v1::RunConfig& config_;
  v1::Calibration calibration_;
  std::mt19937_64 random_;
  std::vector<Entry> entries_;
};

}  // namespace gpubench::measure
