// One run of one case, and what its buffers say about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/measure/group_workers.h"

namespace gpubench::measure {

// The values that a run starts from.
struct Inputs {
  std::uint64_t seed = 0;
  std::uint8_t poison = 0;
};

// The outputs whose copies the workers keep.
struct Expected {
  const CaseState* source = nullptr;
  Reductions outputs;
  std::vector<wire::Buffer> leaves;
  // If it is set, its tolerances apply in place of those of the case that is inspected.
  const Case* standard = nullptr;
};

struct Inspection {
  // What is wrong, in sentences; empty if nothing is.
  std::string fault;
  // Whether it wrote where it must not, so that the worker's memory is no longer to be trusted.
  bool wrote_wildly = false;
  // Whether a Python `check` has given its answer.
  bool judged = false;
  // Leaves too.
  Reductions outputs;
  std::vector<wire::Buffer> leaves;
};

enum class Keep : std::uint8_t { kNothing, kOutputs };

// Runs the loaded program `index`, which is `state`'s. Compares with `expected` unless that is
// null; whatever needs no reference is checked in any case.
Inspection Inspect(GroupWorkers& workers, std::uint32_t index, const CaseState& state,
                   const Inputs& inputs, const Expected* expected, Keep keep);

}  // namespace gpubench::measure
