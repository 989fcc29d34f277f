#include "server/measure/checks.h"

#include <algorithm>
#include <array>
#include <set>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/measure/inspection.h"

namespace gpubench::measure {
namespace {

constexpr std::array kSides = {v1::SIDE_CURRENT, v1::SIDE_BASELINE};

Inspection InspectAlone(GroupWorkers& workers, const Answers& answers, CaseState& state,
                        const Examination& examination) {
  workers.Load({&state}, Buffers::kKept);
  return Inspect(workers, 0, answers.seeded(), examination);
}

// The cases that must be right: the reported ones, and the reference that serves them.
CaseStates ToCheck(v1::Side side, std::span<CaseState> cases) {
  CaseStates due = LiveOn(side, cases);
  std::erase_if(due, [&](const CaseState* c) { return !c->plan.reported; });
  CaseState* reference = ReferenceOf(side, cases);
  if (!due.empty() && reference != nullptr && !reference->plan.reported) due.push_back(reference);
  return due;
}

// Those that have not passed against the side's present reference.
CaseStates DueOn(v1::Side side, std::span<CaseState> cases) {
  const CaseState* reference = ReferenceOf(side, cases);
  CaseStates due = ToCheck(side, cases);
  std::erase_if(due, [&](const CaseState* c) {
    return c->passed &&
           c->result.reference() == (reference != nullptr ? reference->result.name() : "");
  });
  return due;
}

void CheckSide(GroupWorkers& workers, Answers& answers, v1::Side side) {
  const CaseStates due = DueOn(side, workers.cases());
  if (due.empty()) return;
  const Expected* expected = answers.Of(side, answers.seeded());
  for (CaseState* state : due) {
    state->result.set_reference(expected != nullptr ? expected->source->result.name() : "");
    if (expected != nullptr && state == expected->source) continue;
    state->passed = false;
    const Inspection inspection =
        InspectAlone(workers, answers, *state, {.expected = expected, .looks_for_weakness = true});
    state->checked_outputs = {inspection.outputs};
    state->leaves = inspection.leaves;
    state->judged = inspection.judged;
    state->error = inspection.error;
    state->weakness = inspection.weakness;
    LookForLateWrites(workers, 0, inspection);
    state->passed = Accept(workers, *state, inspection);
  }
}

// Whether the two get the same inputs, and have the same outputs to compare.
bool AreComparable(const Case& one, const Case& other, const Group& group) {
  const auto interface = [&](const Case& plan) {
    std::set<std::uint32_t> indices;
    for (const std::uint32_t index : plan.program.buffers()) {
      const wire::Buffer& buffer = group.buffers[index];
      if (buffer.role() == wire::Buffer::ROLE_IN || plan.compared.contains(buffer.name()))
        indices.insert(index);
    }
    return indices;
  };
  return (!one.compared.empty() || one.leaf_tolerance) && one.scalars == other.scalars &&
         interface(one) == interface(other);
}

// How the outputs of `state` differ from those of `source`, by the tolerances of `standard`. Empty
// if they do not.
std::string Difference(GroupWorkers& workers, const Answers& answers, CaseState& state,
                       CaseState& source, const Case& standard) {
  const std::uint32_t slot = answers.spare_slot();
  Expected expected =
      ExpectedOf(source, InspectAlone(workers, answers, source, {.keep_in = slot}), slot);
  expected.standard = &standard;
  return InspectAlone(workers, answers, state, {.expected = &expected}).fault;
}

// The baseline's tolerances apply throughout, since the change may have loosened its own.
void CompareWithBaseline(GroupWorkers& workers, const Answers& answers, CaseState& current,
                         CaseState& baseline) {
  const Case& standard = baseline.plan;
  const std::string fault = Difference(workers, answers, current, baseline, standard);
  CaseState* reference = ReferenceOf(v1::SIDE_CURRENT, workers.cases());
  CaseState* old_reference = ReferenceOf(v1::SIDE_BASELINE, workers.cases());
  const bool is_checked = reference != nullptr && reference != &current;
  if (current.plan.compared != standard.compared ||
      current.plan.leaf_tolerance != standard.leaf_tolerance) {
    current.result.set_fits_baseline_tolerance(
        (is_checked ? Difference(workers, answers, current, *reference, standard) : fault).empty());
  }
  if (fault.empty()) return;
  current.result.set_reference_differs(
      is_checked && (old_reference == nullptr ||
                     !AreComparable(reference->plan, old_reference->plan, workers.group()) ||
                     !Difference(workers, answers, *reference, *old_reference, standard).empty()));
  const std::string own_fault = Difference(workers, answers, baseline, baseline, standard);
  Warn(current.result, v1::Warning::KIND_OUTPUTS_DIFFER,
       own_fault.empty()
           ? "The two sides compute different things: " + fault
           : "Its outputs cannot be compared, since even two launches of the baseline do not "
             "pass as equal. Give it a `tolerance` or a `check` that suits it. " +
                 own_fault);
}

}  // namespace

void CheckEachAlone(GroupWorkers& workers, Answers& answers) {
  // The references run first, so that no variant in their process can have changed them.
  for (const v1::Side side : kSides) {
    if (DueOn(side, workers.cases()).empty() || !answers.has_room()) continue;
    answers.Of(side, answers.seeded());
    if (answers.has_room()) answers.Of(side, answers.fresh());
  }
  for (const v1::Side side : kSides) CheckSide(workers, answers, side);
}

void CompareSides(GroupWorkers& workers, const Answers& answers) {
  for (CaseState* current : LiveOn(v1::SIDE_CURRENT, workers.cases())) {
    CaseState* baseline = BaselineOf(*current, workers.cases());
    if (baseline == nullptr || !current->plan.reported || current->has_met_baseline ||
        !AreComparable(current->plan, baseline->plan, workers.group())) {
      continue;
    }
    CompareWithBaseline(workers, answers, *current, *baseline);
    current->has_met_baseline = true;
  }
  workers.DropKept(answers.spare_slot());
}

void CheckOnFreshInputs(GroupWorkers& workers, Answers& answers, CaseState& state) {
  const Expected* expected = answers.Of(state.plan.side, answers.fresh());
  state.checked_outputs.push_back(InspectAlone(workers, answers, state, {}).outputs);
  const Inspection inspection = Inspect(workers, 0, answers.fresh(), {.expected = expected});
  state.scrutiny.has_new_arguments |= inspection.has_new_arguments;
  LookForLateWrites(workers, 0, inspection);
  if (!Accept(workers, state, inspection, kWrongOnFreshInputs) && expected != nullptr &&
      expected->source == &state)
    throw StartAgain();
}

void LookForLateWrites(GroupWorkers& workers, std::uint32_t index, const Inspection& inspection) {
  constexpr Seconds kPatience(0.05);
  if (!inspection.fault.empty() && !inspection.is_refused && !inspection.found_damage)
    CheckForLateWrites(workers, index, workers.settings().config.seed() + 1, kPatience);
}

void CheckForLateWrites(GroupWorkers& workers, std::uint32_t index, std::uint64_t seed,
                        Seconds patience) {
  CaseState& state = workers.Loaded(index);
  // A kernel's launch has no way to leave work behind.
  if (LaunchesKernels(state.plan)) return;
  wire::WatchRequest request;
  request.set_program(index);
  request.set_seed(seed);
  request.set_renewal(state.scrutiny.renewal);
  request.set_seconds(patience.count());
  const std::string output = workers.Watch(request);
  if (output.empty()) return;
  // What it has left running could write to the other programs' buffers.
  Accept(workers, state,
         {.fault = fmt::format(
              "It writes to {} after it has returned, so the timer would miss that work. Wait for "
              "its threads, and make the stream that it is called on wait for its other streams.",
              Abridge(output, 200)),
          .wrote_wildly = true});
}

}  // namespace gpubench::measure
