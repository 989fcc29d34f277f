// A baseline that passes its check and fails later. Its good rounds must count: as a failure, it
// would make any slowdown of its case read `fixed`.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "server/measure/case_state.h"

namespace gpubench::measure {

constexpr std::size_t kMaxBaselineFailures = 3;

// Runs `step`, and again whenever only such baselines fail in it. At its last allowed failure, one
// that has rounds stays ended, and its pair's records become final. Any other StartAgain is passed
// on.
void RetryFlakyBaselines(const std::function<void()>& step);

// For when nothing runs any more. Makes the baselines with final records live again, and warns the
// case of each baseline that has failed and still counts.
void ReinstateFlakyBaselines(std::span<CaseState> cases);

// The warning's text. `round` counts from 1, and is 0 for a failure outside the rounds.
std::string FlakyBaselineWarning(std::size_t round, const std::string& failure);

}  // namespace gpubench::measure
