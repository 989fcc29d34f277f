// The rounds of cases that are loaded into workers: how many samples each takes, and in what turns.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include "server/measure/group_workers.h"
#include "server/measure/round_loop.h"
#include "server/measure/timed_checks.h"

namespace gpubench::measure {

class Sampler final : public RoundSource {
 public:
  // Takes on the cases that are to be timed. Both must outlive it.
  Sampler(GroupWorkers& workers, TimedChecks& checks);

  const std::vector<Pair>& pairs() const { return pairs_; }

  Processes ProcessesOf(const Pair& pair) const override;
  bool AreForks(const Pair& pair) const override;
  bool IsTimedOnHost(const Pair& pair) const override;
  // Runs every case until its cost is known, and sizes its turns by that.
  void WarmUp(const CaseStates& cases, Purpose purpose) override;
  void TakeRound(const CaseStates& cases, Purpose purpose) override;
  Readings Read(const Pair& pair) const override;

 private:
  // What each side of a pair does in a round.
  struct Work {
    std::uint32_t launches = 1;
    std::uint32_t turns = 1;
    std::uint32_t samples_per_turn = 1;
    bool leads_in = false;
  };

  Work Size(const Pair& pair, const CaseStates& loaded);
  // The cases of one round all need fresh values, or none does.
  wire::SampleRequest Schedule(const CaseStates& loaded);
  void AddTurns(const Pair& pair, const Work& work, const CaseStates& loaded, bool is_last_pass,
                wire::SampleRequest& request);

  GroupWorkers& workers_;
  TimedChecks& checks_;
  const v1::RunConfig& config_;
  const DeviceTraits& traits_;
  const v1::Calibration calibration_;
  std::mt19937_64 random_;
  std::vector<Pair> pairs_;
  // Stays set if a round fails.
  bool is_in_round_ = false;
  // By a pair's first case.
  std::map<const CaseState*, Work> work_;
};

}  // namespace gpubench::measure
