#include "server/measure/flaky_baseline.h"

#include <algorithm>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/stopping.h"

namespace gpubench::measure {
namespace {

// Keeps the case's measurement for good, or the one before if this one has hardly begun.
void Finalize(CaseState& state) {
  if (state.record.count < std::min<std::uint32_t>(state.discarded.count, analysis::kMinProcesses))
    state.record = state.discarded;
  if (state.record.stop_reason == v1::STOP_REASON_UNSPECIFIED)
    state.record.stop_reason = v1::STOP_REASON_BUDGET;
  state.record.is_final = true;
}

// Whether the others can go on after the case's failure with the rounds that they have.
bool Forgive(CaseState& state) {
  const v1::CaseStatus status = state.result.status();
  // A wrong result is never chance, and a skip is no failure.
  if (state.plan.side != v1::SIDE_BASELINE || !(state.passed || state.was_killed) ||
      status == v1::CASE_STATUS_WRONG_RESULT || !IsFailure(status))
    return false;
  const bool is_in_round =
      state.partner != nullptr && state.record.stop_reason == v1::STOP_REASON_UNSPECIFIED;
  if (state.passed && state.flaky_warning.empty())
    state.flaky_warning =
        FlakyBaselineWarning(is_in_round ? state.record.count + 1 : 0, state.result.message());
  if (++state.failures < kMaxBaselineFailures) {
    state.Revive();
    return true;
  }
  if (state.record.count == 0 && state.discarded.count == 0) return false;
  Finalize(state);
  if (state.partner != nullptr) Finalize(*state.partner);
  return true;
}

}  // namespace

void RetryFlakyBaselines(const std::function<void()>& step) {
  while (true) {
    try {
      return step();
    } catch (const StartAgain& again) {
      const auto forgiven =
          std::ranges::count_if(again.culprits, [](CaseState* c) { return Forgive(*c); });
      if (forgiven == 0 || forgiven < std::ssize(again.culprits)) throw;
    }
  }
}

void ReinstateFlakyBaselines(std::span<CaseState> cases) {
  for (CaseState& state : cases) {
    if (state.flaky_warning.empty()) continue;
    if (state.record.is_final) state.Revive();
    // The current side comes first, so this finds the baseline itself only if it has no case.
    CaseState& own = *std::ranges::find(cases, state.result.name(),
                                        [](const CaseState& c) { return c.result.name(); });
    if (state.live())
      Warn(own.result, v1::Warning::KIND_REPETITIONS, std::exchange(state.flaky_warning, {}));
  }
}

std::string FlakyBaselineWarning(std::size_t round, const std::string& failure) {
  return fmt::format("The baseline failed {}: {}",
                     round == 0 ? "outside its rounds, after passing its first check"
                                : fmt::format("in round {}, so only its good rounds count", round),
                     Abridge(failure, 300));
}

}  // namespace gpubench::measure
