#include "server/measure/answers.h"

#include <algorithm>

#include "server/common/types.h"

namespace gpubench::measure {
namespace {

// Each of up to four workers may hold five answers, and all of those should leave most memory free.
constexpr std::uint64_t kMemoryPerOutput = 64;

bool HasRoom(const GroupWorkers& workers) {
  std::uint64_t declared = 0;
  for (const wire::Buffer& buffer : workers.group().buffers)
    declared += IsOutput(buffer) ? BytesOf(buffer) : 0;
  std::uint64_t most = declared;
  for (const CaseState& state : workers.cases()) {
    std::uint64_t returned = 0;
    for (const wire::Buffer& leaf : state.leaves) returned += BytesOf(leaf);
    most = std::max(most, returned);
  }
  return most <= workers.lease().device().memory_bytes() / kMemoryPerOutput;
}

}  // namespace

Answers::Answers(GroupWorkers& workers) : workers_(workers), has_room_(HasRoom(workers)) {}

Inputs Answers::seeded() const { return {workers_.settings().config.seed(), 0xa5}; }

Inputs Answers::fresh(std::uint32_t number) const {
  return {~workers_.settings().config.seed() - number, 0x5a};
}

const Expected* Answers::Of(v1::Side side, const Inputs& inputs) {
  CaseState* reference = ReferenceOf(side, workers_.cases());
  if (reference == nullptr) return nullptr;
  const bool is_seeded = inputs == seeded();
  const std::uint32_t slot = has_room_ ? 2 * side + (is_seeded ? 0 : 1) : 0;
  Answer& answer = answers_[slot];
  if (answer.expected.source == reference && answer.inputs == inputs &&
      answer.version == workers_.KeptVersion(slot))
    return &answer.expected;

  // A compiled reference is then a copy that has never run, and so cannot be remembering.
  workers_.Load({reference}, Buffers::kKept);
  const Inspection inspection = Inspect(workers_, 0, inputs, {.keep_in = slot});
  if (!Accept(workers_, *reference, inspection, is_seeded ? "" : "On other input values: "))
    throw StartAgain();
  if (is_seeded && !reference->passed) {
    reference->checked_outputs = {inspection.outputs};
    reference->leaves = inspection.leaves;
    reference->judged = inspection.judged;
    reference->passed = true;
    has_room_ = HasRoom(workers_);
  }
  answer = {inputs, workers_.KeptVersion(slot), ExpectedOf(*reference, inspection, slot)};
  if (!is_seeded && inputs != fresh())
    answer.expected.usual_outputs = reference->checked_outputs.at(0);
  return &answer.expected;
}

bool Answers::TryRepeating(v1::Side side) {
  const Expected* expected = Of(side, seeded());
  if (expected == nullptr) return true;
  workers_.Load({ReferenceOf(side, workers_.cases())}, Buffers::kKept);
  // One of two may happen to be the very call that gave the answer, in a program that was loaded
  // anew.
  for (int call = 0; call < 2; ++call) {
    const Inspection again = Inspect(workers_, 0, seeded(), {.expected = expected});
    if (!again.fault.empty() && !again.is_refused) unrepeatable_.insert(side);
  }
  return IsRepeatable(side);
}

}  // namespace gpubench::measure
