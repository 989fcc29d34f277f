// The checks of timed calls. A case that fails one ends as a wrong result.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "server/measure/answers.h"

namespace gpubench::measure {

// So many checks find a fault in one call of ten, 999 times in 1,000.
constexpr std::size_t kEnoughChecks = 66;

// Other work just before a sample disturbs it, if the sample is shorter than this.
constexpr Seconds kShortSample(300e-6);

// It lasts for all of a group's measurement. Every request may throw StartAgain.
class TimedChecks {
 public:
  // Both must outlive it.
  TimedChecks(GroupWorkers& workers, Answers& answers);

  Answers& answers() const { return answers_; }

  // A seed that no program of the run has seen.
  std::uint64_t NewSeed() { return random_(); }
  // From 0 up to `most`.
  std::uint32_t Draw(std::uint32_t most) { return random_() % (most + 1); }

  // Gets the answers for a round of these cases, which are to be loaded afterwards.
  void PrepareRound(const CaseStates& cases);
  // Picks some of each case's samples at random, to be checked.
  void AddTo(wire::SampleRequest& round);

  // Whether its timed calls can be compared with anything.
  bool CanCheck(const CaseState& state) const;

  // What a checked call finds in its outputs.
  enum class Before : std::uint8_t { kScribble, kLastAnswer };
  // Has the turn's last sample checked. `expected` may be null, and must last until Take().
  void CheckLast(wire::SampleRequest::Turn& turn, const Inputs& inputs, const Expected* expected,
                 Before before);

  // Takes the samples, and judges the checked ones. Empty if that has ended a case.
  std::optional<wire::SampleReply> Take(const wire::SampleRequest& request);

 private:
  void Fill(wire::SampleRequest::Turn& turn, const Inputs& inputs, const Expected* expected,
            Before before);
  std::size_t ChecksInRound(const CaseState& state, const wire::SampleRequest::Turn& turn) const;
  void Fail(std::uint32_t index, const Inspection& inspection, bool is_in_round);

  GroupWorkers& workers_;
  Answers& answers_;
  std::mt19937_64 random_;
  // For the round, of the sides whose calls can be checked in it.
  std::map<v1::Side, const Expected*> seeded_;
  // What the requests' checks compare with, by their slots.
  std::map<std::uint32_t, const Expected*> in_slot_;
  // Set once inputs were found damaged. Each turn is then inspected, to find out by whom.
  bool inspects_each_turn_ = false;
};

}  // namespace gpubench::measure
