#include "server/measure/timed_checks.h"

#include <algorithm>

#include "server/common/types.h"
#include "server/measure/checks.h"

namespace gpubench::measure {
namespace {

// With so many, the fewest rounds that a case can have give it enough checks.
constexpr std::size_t kChecksInRound = 7;
// Each check slows the next few short samples. The audit makes up for the rest.
constexpr std::size_t kChecksOfShortSamples = 1;
// A slow Python `check` may take half of a case's budget, or this long.
constexpr Seconds kLeastCheckTime(0.1);

// Before a case has a time, so many samples in a round show that they are short.
constexpr std::size_t kManySamples = 20;

constexpr const char* kWrongInRound =
    "It was right at first, but wrong in a timed call on the same inputs. Look for state that it "
    "keeps between launches, or for a race.\n";

}  // namespace

TimedChecks::TimedChecks(GroupWorkers& workers, Answers& answers)
    : workers_(workers),
      answers_(answers),
      random_(3 * workers.settings().config.seed() +
              std::hash<std::string>()(workers.group().name)) {}

bool TimedChecks::CanCheck(const CaseState& state) const {
  const v1::Side side = state.plan.side;
  return answers_.IsRepeatable(side) &&
         (state.judged || ReferenceOf(side, workers_.cases()) != nullptr);
}

void TimedChecks::PrepareRound(const CaseStates& cases) {
  seeded_.clear();
  for (const CaseState* state : cases) {
    const v1::Side side = state->plan.side;
    if (CanCheck(*state) && !state->scrutiny.needs_fresh_values &&
        (answers_.has_room() || side == v1::SIDE_CURRENT))
      seeded_[side] = answers_.Of(side, answers_.seeded());
  }
}

std::size_t TimedChecks::ChecksInRound(const CaseState& state,
                                       const wire::SampleRequest::Turn& turn) const {
  const v1::RunConfig& config = workers_.settings().config;
  // Replaying a graph leaves no new `.grad` to read.
  const bool is_replayed =
      config.mode() == v1::MODE_WARM && !workers_.context().traits().runs_on_host &&
      std::ranges::any_of(state.leaves,
                          [](const wire::Buffer& leaf) { return leaf.name().ends_with(".grad"); });
  if (!seeded_.contains(state.plan.side) || !CanCheck(state) || is_replayed || turn.has_seed() ||
      turn.samples() == 0 ||
      state.scrutiny.check_time > std::max(kLeastCheckTime, Seconds(config.max_seconds() / 2)))
    return 0;
  return turn.launches() > 1 || state.scrutiny.checked_calls >= kEnoughChecks ||
                 state.scrutiny.check_time == Seconds()
             ? 1
             : kChecksInRound;
}

void TimedChecks::AddTo(wire::SampleRequest& round) {
  using Place = std::pair<wire::SampleRequest::Turn*, std::uint32_t>;
  std::map<std::uint32_t, std::vector<Place>> by_program;
  for (wire::SampleRequest::Turn& turn : *round.mutable_turns()) {
    for (std::uint32_t sample = 0; sample < turn.samples(); ++sample)
      by_program[turn.program()].emplace_back(&turn, sample);
  }
  for (const auto& [program, places] : by_program) {
    const CaseState& state = workers_.Loaded(program);
    const std::vector<Round>& rounds = state.record.rounds;
    const bool is_short = rounds.empty()
                              ? places.size() > kManySamples
                              : rounds.back().time * places[0].first->launches() < kShortSample;
    const std::size_t count = std::min(ChecksInRound(state, *places[0].first),
                                       is_short ? kChecksOfShortSamples : kChecksInRound);
    if (count == 0) continue;
    std::vector<Place> picked;
    std::ranges::sample(places, std::back_inserter(picked), static_cast<std::ptrdiff_t>(count),
                        random_);
    if (inspects_each_turn_) picked = places;
    for (const auto& [turn, sample] : picked) {
      if (!turn->has_check())
        Fill(*turn, answers_.seeded(), seeded_.at(state.plan.side), Before::kScribble);
      turn->mutable_check()->add_samples(sample);
      turn->mutable_check()->set_is_extra(is_short && !state.counts_tail());
    }
  }
}

void TimedChecks::CheckLast(wire::SampleRequest::Turn& turn, const Inputs& inputs,
                            const Expected* expected, Before before) {
  Fill(turn, inputs, expected, before);
  turn.mutable_check()->add_samples(turn.samples() - 1);
}

void TimedChecks::Fill(wire::SampleRequest::Turn& turn, const Inputs& inputs,
                       const Expected* expected, Before before) {
  const CaseState& state = workers_.Loaded(turn.program());
  wire::TimedCheck& check = *turn.mutable_check();
  *check.mutable_request() = RequestToCheck(workers_.group(), state, inputs, expected);
  check.set_inspects(inspects_each_turn_ || before == Before::kLastAnswer);
  check.set_scribbles_result(before == Before::kScribble);
  in_slot_[check.request().slot()] = expected;
  for (const std::uint32_t index : state.plan.program.buffers()) {
    const wire::Buffer& buffer = workers_.group().buffers[index];
    if (buffer.role() != wire::Buffer::ROLE_OUT || !state.plan.compared.contains(buffer.name()))
      continue;
    // Partial sums may rightly leave the poison in places. So may an integer output, where the
    // reference's does.
    if (state.plan.compared.at(buffer.name()).by_sum ||
        (!IsFloat(buffer.type()) &&
         (expected == nullptr || expected->outputs.at(buffer.name()).poisoned() > 0))) {
      check.add_poisoned(index);
    } else if (before == Before::kScribble) {
      check.add_scribbled(index);
    }
  }
}

std::optional<wire::SampleReply> TimedChecks::Take(const wire::SampleRequest& request) {
  wire::SampleReply reply = workers_.Sample(request);
  for (int i = 0; i < request.turns_size(); ++i) {
    const wire::SampleRequest::Turn& turn = request.turns(i);
    const wire::CheckRequest& asked = turn.check().request();
    CaseState& state = workers_.Loaded(turn.program());
    state.scrutiny.check_time += Seconds(reply.turns(i).check_seconds());
    state.scrutiny.has_new_arguments |= reply.turns(i).has_new_arguments();
    state.scrutiny.was_rebound |= reply.turns(i).was_rebound();
    for (const wire::CheckReply& check : reply.turns(i).checks()) {
      const Inputs inputs{asked.seed(), static_cast<std::uint8_t>(asked.poison())};
      const bool compares = ReferenceOf(state.plan.side, workers_.cases()) != nullptr;
      const Inspection inspection = ReadCheck(
          workers_.group(), state, inputs, compares ? in_slot_.at(asked.slot()) : nullptr, check);
      if (turn.launches() == 1) ++state.scrutiny.checked_calls;
      if (inspection.fault.empty()) continue;
      Fail(turn.program(), inspection, !turn.has_seed());
      return std::nullopt;
    }
  }
  return reply;
}

void TimedChecks::Fail(std::uint32_t index, const Inspection& inspection, bool is_in_round) {
  CaseState& state = workers_.Loaded(index);
  if (inspection.found_damage && workers_.SharesWorker(index) &&
      !std::exchange(inspects_each_turn_, true)) {
    workers_.SessionOf(state)->EndWorker();
    throw StartAgain();
  }
  LookForLateWrites(workers_, index, inspection);
  // Python's objects may rightly carry state from call to call, such as a generator or a cache of
  // keys.
  if (state.plan.Is<PythonKind>() && !inspection.found_damage &&
      !answers_.TryRepeating(state.plan.side))
    throw StartAgain();
  Accept(workers_, state, inspection, is_in_round ? kWrongInRound : kWrongOnFreshInputs);
}

}  // namespace gpubench::measure
