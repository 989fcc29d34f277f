#include "server/worker/pattern.h"

#include <algorithm>

#include "proto/common/error.h"
#include "server/worker/base/arguments.h"

namespace gpubench::worker {
namespace {

using Kind = elements::Pattern::Kind;

static_assert(static_cast<int>(elements::Op::kSelect) == wire::Step::Op_MAX);
static_assert(static_cast<int>(elements::Type::kBool) == wire::Type_MAX);

// False if the steps are not a program that elements::Evaluate() may run.
bool SetFormula(elements::Pattern& pattern, const wire::Init::Formula& formula) {
  if (formula.steps_size() > elements::kMaxSteps) return false;
  int depth = 0;
  for (const wire::Step& step : formula.steps()) {
    const int operands = elements::Operands(static_cast<elements::Op>(step.op()));
    if (!wire::Step::Op_IsValid(step.op()) || depth < operands) return false;
    depth += 1 - operands;
    pattern.ops[pattern.steps] = step.op();
    pattern.constants[pattern.steps++] = step.constant();
  }
  return depth == 1;
}

}  // namespace

elements::Pattern BytePattern(wire::Type type, std::uint8_t byte) {
  return {.type = ElementType(type), .kind = Kind::kByte, .byte = byte};
}

elements::Pattern InitPattern(const wire::Buffer& buffer, std::uint64_t seed) {
  const wire::Init& init = buffer.init();
  elements::Pattern pattern = BytePattern(buffer.type(), 0);
  pattern.key = elements::Random(elements::Random(0, seed), init.stream());
  if (init.has_normal()) pattern.kind = Kind::kNormal;
  if (init.has_range()) {
    pattern.kind = Kind::kRange;
    pattern.min = init.range().min();
    pattern.max = init.range().max();
  }
  if (init.has_probabilities()) {
    const wire::Init::Probabilities& rows = init.probabilities();
    pattern.kind = rows.logarithms() ? Kind::kLogProbabilities : Kind::kProbabilities;
    pattern.row_length = std::max<std::uint64_t>(rows.row_length(), 1);
  }
  if (init.has_formula()) {
    pattern.kind = Kind::kFormula;
    if (!SetFormula(pattern, init.formula())) {
      throw Invalid("The formula that fills {} is malformed.", buffer.name());
    }
  }
  return pattern;
}

}  // namespace gpubench::worker
