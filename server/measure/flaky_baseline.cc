#include "server/measure/flaky_baseline.h"

#include <algorithm>

#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::measure {
namespace {

void Revive(CaseState& state) {
  state.result.clear_status();
  state.result.clear_message();
}

// Keeps the longest of the case's measurements for good.
void Finalize(CaseState& state) {
  for (const Record& earlier : state.earlier) {
    if (earlier.count > state.record.count) state.record = earlier;
  }
  if (state.record.stop_reason == v1::STOP_REASON_UNSPECIFIED)
    state.record.stop_reason = v1::STOP_REASON_BUDGET;
  state.record.is_final = true;
}

// Whether the others can go on after the case's failure with the rounds that they have.
bool Forgive(CaseState& state) {
  const v1::CaseStatus status = state.result.status();
  // A wrong result is never chance, and a skip is no failure.
  if (state.plan.side != v1::SIDE_BASELINE || !state.passed ||
      status == v1::CASE_STATUS_WRONG_RESULT || !IsFailure(status))
    return false;
  state.late_failures.push_back(
      FlakyBaselineWarning(state.record.count + 1, state.result.message()));
  if (state.late_failures.size() < kMaxBaselineFailures) {
    Revive(state);
    return true;
  }
  if (state.record.count == 0 && state.earlier.empty()) return false;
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
    if (state.late_failures.empty()) continue;
    if (state.record.is_final) Revive(state);
    if (state.live())
      Warn((state.partner != nullptr ? *state.partner : state).result,
           v1::Warning::KIND_REPETITIONS, state.late_failures[0]);
  }
}

std::string FlakyBaselineWarning(std::size_t round, const std::string& failure) {
  return fmt::format("The baseline failed in round {}, so only its good rounds count: {}", round,
                     Abridge(failure, 300));
}

}  // namespace gpubench::measure
