// Whether launches that repeat on the same inputs are faster than the work that they stand for.
#pragma once

#include <optional>
#include <span>

#include "proto/common/units.h"

namespace gpubench::analysis {

// A first launch on new values, and a repeat on those that has had the same preparation.
struct FirstAndRepeat {
  Seconds first;
  Seconds repeat;
};

// Whether the first launch took clearly longer. Differences within `floor` mean nothing.
bool IsRepeatFaster(const FirstAndRepeat& pair, Seconds floor);

// Whether nearly all of the pairs show that. Empty: take another pair. If `is_costly`, one pair
// that does not show it is enough.
std::optional<bool> AreRepeatsFaster(std::span<const FirstAndRepeat> pairs, Seconds floor,
                                     bool is_costly = false);

// How alike a cold first launch and the launches of the rounds are, apart from their values.
struct Likeness {
  bool are_rounds_warm = false;
  // The host's times include its own cold start after a refill.
  bool is_timed_on_host = false;
};

// Whether `first` is too slow for those differences to explain.
bool IsFarSlower(Seconds first, Seconds reported, const Likeness& likeness);

}  // namespace gpubench::analysis
