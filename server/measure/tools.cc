#include "server/measure/tools.h"

#include <algorithm>
#include <sstream>

#include "proto/common/error.h"
#include "proto/common/words.h"

namespace gpubench::measure {
namespace {

// A tool takes seconds to start, and makes a kernel many times slower.
constexpr Seconds kToolStart(60);
constexpr int kToolSlowdown = 10;

Seconds PatienceFor(const CaseStates& cases) {
  Seconds longest{};
  for (const CaseState* state : cases) longest = std::max(longest, state->plan.timeout);
  return kToolStart + kToolSlowdown * longest;
}

// Empty if the tool could not finish, in which case a lone case that was still live has ended.
std::optional<wire::ExamineReply> Examine(GroupWorkers& workers, const CaseStates& cases,
                                          const wire::ExamineRequest& request) {
  const Seconds patience = PatienceFor(cases);
  pool::Outcome outcome = workers.Examine(cases, request, patience);
  if (outcome.ok()) return std::move(*outcome.reply.mutable_examine());
  const bool late = outcome.end == pool::Outcome::End::kTimedOut;
  if (!late && outcome.reply.failure().kind() != wire::Failure::KIND_UNSUPPORTED)
    throw Error(Code::kInternal, "{}", outcome.Describe());
  if (cases.size() > 1 || !cases[0]->live()) return std::nullopt;
  if (late) {
    cases[0]->End(v1::CASE_STATUS_TIMED_OUT,
                  fmt::format("It did not finish within {:g} s under the tool. Choose a smaller "
                              "shape, or raise `timeout`.",
                              patience.count()));
  } else {
    cases[0]->End(v1::CASE_STATUS_SKIPPED, outcome.Describe());
  }
  return std::nullopt;
}

// The sanitizer puts a prefix before each of its lines, and a line of only that between findings.
std::string FirstFinding(const std::string& text) {
  constexpr std::string_view kPrefix = "========= ";
  std::string finding;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kPrefix.substr(0, kPrefix.size() - 1))) continue;
    line.erase(0, kPrefix.size());
    if (line.empty() && !finding.empty()) break;
    if (!line.empty() && line != "COMPUTE-SANITIZER") finding += "\n" + line;
  }
  return finding;
}

bool WorthSanitizing(const CaseState& state) {
  const v1::CaseStatus status = state.result.status();
  return state.plan.reported && !state.plan.program.host_memory() &&
         (state.live() || status == v1::CASE_STATUS_WRONG_RESULT ||
          status == v1::CASE_STATUS_CRASHED);
}

}  // namespace

void Sanitize(GroupWorkers& workers) {
  const v1::Sanitizer sanitizer = workers.settings().config.sanitizer();
  wire::ExamineRequest request;
  request.set_sanitizer(sanitizer);
  CaseStates cases;
  for (CaseState& state : workers.cases()) {
    if (WorthSanitizing(state)) cases.push_back(&state);
  }
  // Findings do not say whose they are, and a process for each case takes seconds.
  const auto can_join = [&](const CaseState* state) {
    return state->live() && workers.SessionOf(*state) == workers.SessionOf(*cases[0]);
  };
  if (cases.size() > 1 && std::ranges::all_of(cases, can_join)) {
    if (const auto all = Examine(workers, cases, request); all && all->clean()) return;
  }
  for (CaseState* state : cases) {
    const auto reply = Examine(workers, {state}, request);
    if (!reply || reply->clean()) continue;
    state->Log(reply->text());
    const v1::CaseResult& result = state->result;
    state->End(state->live() ? v1::CASE_STATUS_WRONG_RESULT : result.status(),
               fmt::format("{}{}It fails under {}. `gpubench show --logs` has more than this:{}",
                           result.message(), state->live() ? "" : "\n", Word(sanitizer),
                           FirstFinding(reply->text())));
  }
}

Profiles Profile(GroupWorkers& workers) {
  wire::ExamineRequest request;
  request.set_profile(workers.settings().config.mode());
  Profiles profiles;
  for (CaseState& state : workers.cases()) {
    if (!state.live() || !state.plan.reported) continue;
    auto reply = Examine(workers, {&state}, request);
    if (!reply) continue;
    state.result.set_log(reply->text());
    if (reply->clean()) {
      profiles[state.plan.side] = std::move(*reply->mutable_profile());
    } else {
      state.End(v1::CASE_STATUS_CRASHED, "It fails under Nsight Compute:\n" + reply->text());
    }
  }
  return profiles;
}

}  // namespace gpubench::measure
