// What each side's reference computes, kept in the workers for as long as checks need it.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "server/measure/inspection.h"

namespace gpubench::measure {

// Every method that runs a reference loads it in place of what is loaded, and may throw StartAgain.
class Answers {
 public:
  // `workers` must outlive it.
  explicit Answers(GroupWorkers& workers);

  // The inputs of the run's seed, which the rounds repeat.
  Inputs seeded() const;
  // Other inputs, one for each `number`.
  Inputs fresh(std::uint32_t number = 0) const;

  // Whether the outputs are small enough for the workers to hold a side's answer on the seeded
  // inputs beside other answers. If not, each answer replaces the last.
  bool has_room() const { return has_room_; }
  // For outputs that are no answer.
  std::uint32_t spare_slot() const { return has_room_ ? kSpareSlot : 0; }

  // Runs the side's reference on these inputs, unless the workers still hold its outputs. Null if
  // the side has no reference. The answer lasts until the side's next one on fresh inputs.
  const Expected* Of(v1::Side side, const Inputs& inputs);

  // Finds out whether the side's reference fails its own answer when it is merely called again, as
  // one that draws random numbers does.
  bool TryRepeating(v1::Side side);
  // True unless TryRepeating() has found otherwise.
  bool IsRepeatable(v1::Side side) const { return !unrepeatable_.contains(side); }

 private:
  static constexpr std::uint32_t kSpareSlot = 4;

  struct Answer {
    Inputs inputs;
    int version = 0;
    Expected expected;
  };

  GroupWorkers& workers_;
  // The size of what Python returns is known only once it has run.
  bool has_room_;
  // By their slots.
  std::map<std::uint32_t, Answer> answers_;
  std::set<v1::Side> unrepeatable_;
};

}  // namespace gpubench::measure
