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

  bool operator==(const Inputs&) const = default;
};

// The outputs whose copies the workers keep.
struct Expected {
  const CaseState* source = nullptr;
  Reductions outputs;
  std::vector<wire::Buffer> leaves;
  // If it is set, its tolerances apply in place of those of the case that is inspected.
  const Case* standard = nullptr;
  std::uint32_t slot = 0;
  // Set for inputs beyond a run's first two: the outputs on the first. An output that happens to be
  // small on one of many inputs then gets no tighter tolerance than it had there.
  std::optional<Reductions> usual_outputs;
};

struct Inspection {
  // What is wrong, in sentences; empty if nothing is.
  std::string fault;
  // Whether the fault lies in the tolerance, and not in the code.
  bool is_refused = false;
  // Whether an input or a guard band has changed.
  bool found_damage = false;
  // Whether it wrote where it must not, so that the worker's memory is no longer to be trusted.
  bool wrote_wildly = false;
  // Whether a Python `check` has given its answer.
  bool judged = false;
  // The largest error of an element, as a share of its tolerance. Unset if nothing was compared.
  std::optional<double> error;
  // Why a wrong kernel could pass too, in sentences; empty if no reason is known.
  std::string weakness;
  // As in wire::CheckReply.
  bool has_new_arguments = false;
  // Leaves too.
  Reductions outputs;
  std::vector<wire::Buffer> leaves;
};

// What to do with a run's outputs. Whatever needs no reference is checked in any case.
struct Examination {
  // May be null.
  const Expected* expected = nullptr;
  // The slot in which to keep copies of them.
  std::optional<std::uint32_t> keep_in;
  bool looks_for_weakness = false;
};

// Runs the loaded program `index` once, untimed.
Inspection Inspect(GroupWorkers& workers, std::uint32_t index, const Inputs& inputs,
                   const Examination& examination);

// The two halves of an inspection whose run is a timed call. `expected` may be null.
wire::CheckRequest RequestToCheck(const Group& group, const CaseState& state, const Inputs& inputs,
                                  const Expected* expected);
Inspection ReadCheck(const Group& group, const CaseState& state, const Inputs& inputs,
                     const Expected* expected, const wire::CheckReply& reply);

Expected ExpectedOf(const CaseState& source, const Inspection& inspection, std::uint32_t slot);

// Ends the case if the inspection found a fault, and says whether it goes on. `preface` comes
// before a fault of the code. Throws StartAgain if the case may have harmed its worker.
bool Accept(GroupWorkers& workers, CaseState& state, const Inspection& inspection,
            const std::string& preface = "");

}  // namespace gpubench::measure
