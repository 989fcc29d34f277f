#include "server/measure/checks.h"

#include <algorithm>
#include <array>
#include <set>

#include "proto/common/words.h"
#include "server/measure/inspection.h"

namespace gpubench::measure {
namespace {

constexpr std::array kSides = {v1::SIDE_CURRENT, v1::SIDE_BASELINE};

Inputs FirstInputs(const GroupWorkers& workers) { return {workers.settings().config.seed(), 0xa5}; }

Inputs FreshInputs(const GroupWorkers& workers) {
  return {~workers.settings().config.seed(), 0x5a};
}

// Ends the case if the inspection found a fault, and says whether it goes on.
bool Accept(GroupWorkers& workers, CaseState& state, const Inspection& inspection,
            const std::string& preface = "") {
  if (inspection.fault.empty()) return true;
  state.End(v1::CASE_STATUS_WRONG_RESULT, preface + inspection.fault);
  if (!inspection.wrote_wildly) return false;
  workers.EndWorkerOf(state);
  throw StartAgain();
}

Expected ExpectedOf(const CaseState& source, const Inspection& inspection) {
  return {&source, inspection.outputs, inspection.leaves};
}

Inspection InspectAlone(GroupWorkers& workers, CaseState& state, const Expected* expected,
                        Keep keep) {
  workers.Load({&state}, Buffers::kKept);
  return Inspect(workers, 0, state, FirstInputs(workers), expected, keep);
}

Inspection CheckAlone(GroupWorkers& workers, CaseState& state, const Expected* expected,
                      Keep keep) {
  Inspection inspection = InspectAlone(workers, state, expected, keep);
  state.checked_outputs = {inspection.outputs};
  state.leaves = inspection.leaves;
  state.passed = Accept(workers, state, inspection);
  state.judged = inspection.judged;
  return inspection;
}

// The cases that must be right: the reported ones, and the reference that serves them.
CaseStates ToCheck(v1::Side side, std::span<CaseState> cases) {
  CaseStates due = LiveOn(side, cases);
  std::erase_if(due, [&](const CaseState* c) { return !c->plan.reported; });
  CaseState* reference = ReferenceOf(side, cases);
  if (!due.empty() && reference != nullptr && !reference->plan.reported) due.push_back(reference);
  return due;
}

void CheckSide(GroupWorkers& workers, v1::Side side) {
  CaseState* reference = ReferenceOf(side, workers.cases());
  const std::string reference_name = reference != nullptr ? reference->result.name() : "";
  CaseStates due = ToCheck(side, workers.cases());
  std::erase_if(due, [&](const CaseState* c) {
    return c->passed && c->result.reference() == reference_name;
  });
  if (due.empty()) return;

  Expected expected;
  if (reference != nullptr) {
    expected = ExpectedOf(*reference, CheckAlone(workers, *reference, nullptr, Keep::kOutputs));
    if (!reference->passed) throw StartAgain();
    reference->result.set_reference(reference_name);
  }
  for (CaseState* state : due) {
    if (state == reference) continue;
    state->passed = false;
    state->result.set_reference(reference_name);
    CheckAlone(workers, *state, reference != nullptr ? &expected : nullptr, Keep::kNothing);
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
std::string Difference(GroupWorkers& workers, CaseState& state, CaseState& source,
                       const Case& standard) {
  Expected expected = ExpectedOf(source, InspectAlone(workers, source, nullptr, Keep::kOutputs));
  expected.standard = &standard;
  return InspectAlone(workers, state, &expected, Keep::kNothing).fault;
}

// The baseline's tolerances apply throughout, since the change may have loosened its own.
void CompareWithBaseline(GroupWorkers& workers, CaseState& current, CaseState& baseline) {
  const Case& standard = baseline.plan;
  const std::string fault = Difference(workers, current, baseline, standard);
  CaseState* reference = ReferenceOf(v1::SIDE_CURRENT, workers.cases());
  CaseState* old_reference = ReferenceOf(v1::SIDE_BASELINE, workers.cases());
  const bool is_checked = reference != nullptr && reference != &current;
  if (current.plan.compared != standard.compared ||
      current.plan.leaf_tolerance != standard.leaf_tolerance) {
    current.result.set_fits_baseline_tolerance(
        (is_checked ? Difference(workers, current, *reference, standard) : fault).empty());
  }
  if (fault.empty()) return;
  current.result.set_reference_differs(
      is_checked && (old_reference == nullptr ||
                     !AreComparable(reference->plan, old_reference->plan, workers.group()) ||
                     !Difference(workers, *reference, *old_reference, standard).empty()));
  const std::string own_fault = Difference(workers, baseline, baseline, standard);
  Warn(current.result, v1::Warning::KIND_OUTPUTS_DIFFER,
       own_fault.empty()
           ? "The two sides compute different things: " + fault
           : "Its outputs cannot be compared, since even two launches of the baseline do not "
             "pass as equal. Give it a `tolerance` or a `check` that suits it. " +
                 own_fault);
}

void CheckSideAfresh(GroupWorkers& workers, v1::Side side, const CaseStates& loaded,
                     std::size_t exercised) {
  const Inputs inputs = FreshInputs(workers);
  Expected expected;
  for (std::size_t i = exercised; i < loaded.size(); ++i) {
    if (loaded[i]->plan.side != side) continue;
    const Inspection inspection = Inspect(workers, i, *loaded[i], inputs, nullptr, Keep::kOutputs);
    if (!Accept(workers, *loaded[i], inspection, "On other input values: ")) throw StartAgain();
    expected = ExpectedOf(*loaded[i], inspection);
  }
  for (std::size_t i = 0; i < exercised; ++i) {
    if (loaded[i]->plan.side != side) continue;
    const Inspection inspection =
        Inspect(workers, i, *loaded[i], inputs, expected.source != nullptr ? &expected : nullptr,
                Keep::kNothing);
    const bool passed =
        Accept(workers, *loaded[i], inspection,
               "It was right at first, but wrong when run again on other input values. "
               "Look for state that it keeps between launches, or for a race.\n");
    if (!passed && loaded[i] == expected.source) throw StartAgain();
  }
}

}  // namespace

void CheckEachAlone(GroupWorkers& workers) {
  for (const v1::Side side : kSides) CheckSide(workers, side);
}

void CompareSides(GroupWorkers& workers) {
  for (CaseState* current : LiveOn(v1::SIDE_CURRENT, workers.cases())) {
    CaseState* baseline = BaselineOf(*current, workers.cases());
    if (baseline == nullptr || !current->plan.reported || current->has_met_baseline ||
        !AreComparable(current->plan, baseline->plan, workers.group())) {
      continue;
    }
    CompareWithBaseline(workers, *current, *baseline);
    current->has_met_baseline = true;
  }
}

void CheckOnFreshInputs(GroupWorkers& workers, const Exercise& exercise) {
  CaseStates loaded;
  for (CaseState& state : workers.cases()) {
    if (state.live() && state.plan.reported) loaded.push_back(&state);
  }
  if (loaded.empty()) return;
  const CaseStates exercised = loaded;
  // Each reference is loaded once more, and that copy has never run: it cannot be remembering too.
  for (const v1::Side side : kSides) {
    CaseState* reference = ReferenceOf(side, workers.cases());
    if (reference != nullptr && reference->passed) loaded.push_back(reference);
  }
  workers.Load(loaded, Buffers::kKept);
  if (exercise) exercise(exercised);
  for (std::size_t i = 0; i < exercised.size(); ++i) {
    if (exercise && loaded[i]->timed()) continue;
    loaded[i]->checked_outputs.push_back(
        Inspect(workers, i, *loaded[i], FirstInputs(workers), nullptr, Keep::kNothing).outputs);
  }
  for (const v1::Side side : kSides) CheckSideAfresh(workers, side, loaded, exercised.size());
}

}  // namespace gpubench::measure
