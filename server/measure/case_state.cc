#include "server/measure/case_state.h"

#include <algorithm>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/pool/worker.h"

namespace gpubench::measure {
namespace {

v1::CaseStatus StatusOf(wire::Failure::Kind kind) {
  switch (kind) {
    case wire::Failure::KIND_UNSUPPORTED:
    case wire::Failure::KIND_UNLAUNCHABLE:
      return v1::CASE_STATUS_SKIPPED;
    case wire::Failure::KIND_MISMATCH:
      return v1::CASE_STATUS_COMPILE_ERROR;
    case wire::Failure::KIND_BLOCKED:
      return v1::CASE_STATUS_TIMED_OUT;
    case wire::Failure::KIND_WRONG:
      return v1::CASE_STATUS_WRONG_RESULT;
    default:
      return v1::CASE_STATUS_CRASHED;
  }
}

}  // namespace

void CaseState::End(const wire::Failure& failure) {
  End(StatusOf(failure.kind()), failure.message());
  was_blocked = failure.kind() == wire::Failure::KIND_BLOCKED;
  result.set_unlaunchable(failure.kind() == wire::Failure::KIND_UNLAUNCHABLE);
}

void CaseState::End(v1::CaseStatus status, const std::string& message) {
  constexpr std::size_t kMaxMessageBytes = 4096;
  result.set_status(status);
  result.set_message(Abridge(message, kMaxMessageBytes));
}

void CaseState::Revive() {
  was_killed = was_blocked = false;
  result.clear_status();
  result.clear_message();
}

void CaseState::Log(const std::string& text) {
  // A case is run many times, and mostly prints the same each time.
  if (!result.log().ends_with(text))
    result.set_log(Abridge(result.log() + text, pool::kMaxLogBytes));
}

std::vector<CaseState> Enter(const Group& group, std::span<const Built> builds) {
  std::vector<CaseState> cases;
  cases.reserve(builds.size());
  for (std::size_t i = 0; i < builds.size(); ++i) {
    CaseState& entered =
        cases.emplace_back(CaseState{group.cases[i], builds[i], group.cases[i].result});
    if (!entered.live()) continue;
    entered.Log(builds[i].result.log());
    if (const std::string& compiler = builds[i].result.compiler(); !compiler.empty())
      entered.result.mutable_conditions()->set_compiler(compiler);
    if (builds[i].status != v1::CASE_STATUS_OK) entered.End(builds[i].status, builds[i].message);
    entered.result.set_unlaunchable(builds[i].result.outcome() ==
                                    wire::BuildResult::OUTCOME_UNLAUNCHABLE);
    if (entered.lacks_compiler()) {
      Warn(entered.result, v1::Warning::KIND_NO_COMPILER,
           "No gate passes while the daemon's host lacks a compiler that it may need. Run "
           "`gpubench doctor`.");
    }
  }
  return cases;
}

bool LaunchesKernels(const Case& plan) {
  return std::ranges::any_of(plan.program.calls(), &wire::Call::has_grid);
}

CaseStates LiveOn(v1::Side side, std::span<CaseState> cases) {
  CaseStates live;
  for (CaseState& state : cases) {
    if (state.live() && state.plan.side == side) live.push_back(&state);
  }
  return live;
}

CaseState* ReferenceOf(v1::Side side, std::span<CaseState> cases) {
  CaseState* first = nullptr;
  for (CaseState* state : LiveOn(side, cases)) {
    const std::optional<int>& rank = state->plan.reference_rank;
    if (rank && (first == nullptr || rank < first->plan.reference_rank)) first = state;
  }
  return first;
}

CaseState* BaselineOf(const CaseState& current, std::span<CaseState> cases) {
  for (CaseState* other : LiveOn(v1::SIDE_BASELINE, cases)) {
    if (other->plan.reported && other->result.name() == current.result.name()) return other;
  }
  return nullptr;
}

}  // namespace gpubench::measure
