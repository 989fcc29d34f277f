// The one loop of rounds: their order, the budget, when to stop, and when to measure again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/measure/case_state.h"

namespace gpubench::measure {

// A case and then its baseline, which take the same rounds and stop together; or a case alone.
using Pair = CaseStates;

// The processes in which a pair's rounds usually run.
enum class Processes : std::uint8_t { kNewEachRound, kOneForBoth, kOneForEach };

// Which measurement of its pairs a round belongs to.
enum class Purpose : std::uint8_t {
  kFirst,
  // It confirms a change of pairs with kOneForBoth, in one new process.
  kConfirmInNewWorker,
  // It confirms a change of pairs with kOneForEach, in new processes for each round.
  kConfirmInManyProcesses,
  // Likewise, but forks will do. They cost far less, and a change that they do not show needs no
  // more.
  kConfirmInManyForks,
  // A few short rounds, each in new processes, which only show whether the first measurement holds.
  kRepeatInNewProcesses,
};

constexpr bool HasLongRounds(Purpose purpose) {
  return purpose == Purpose::kConfirmInManyProcesses || purpose == Purpose::kConfirmInManyForks;
}

constexpr bool HasNewProcessesEachRound(Purpose purpose) {
  return HasLongRounds(purpose) || purpose == Purpose::kRepeatInNewProcesses;
}

// The metrics that decide when a pair has had enough rounds.
struct Readings {
  struct Reading {
    v1::Metric current;
    std::optional<v1::Metric> baseline;
  };

  std::vector<Reading> metrics;
  // How many cases the pair reports. Each has a budget.
  std::size_t cases = 1;
};

// What takes the rounds. Where a case fails, it ends that case and throws StartAgain.
class RoundSource {
 public:
  virtual ~RoundSource() = default;

  virtual Processes ProcessesOf(const Pair& pair) const = 0;

  // Whether both sides run in forks, which are as alike as two processes can be.
  virtual bool AreForks(const Pair& /*pair*/) const { return false; }

  // Whether the time is the processor's, and so depends on the addresses of a process.
  virtual bool IsTimedOnHost(const Pair& /*pair*/) const { return true; }

  // Comes before the rounds of each measurement.
  virtual void WarmUp(const CaseStates& /*cases*/, Purpose /*purpose*/) {}

  // Adds a round to each of these cases, or to none. Their order is random.
  virtual void TakeRound(const CaseStates& cases, Purpose purpose) = 0;

  // For a pair that has had a round.
  virtual Readings Read(const Pair& pair) const = 0;
};

// Takes rounds until each pair's record has a reason to stop, and confirms the changes that they
// show. Throws StartAgain for any failure but a flaky baseline's.
void TakeRounds(RoundSource& source, std::span<const Pair> pairs, const GroupContext& context);

}  // namespace gpubench::measure
