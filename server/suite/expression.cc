#include "server/suite/expression.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "proto/common/error.h"
#include "server/common/types.h"
#include "server/suite/element_types.h"

namespace gpubench::suite {
namespace {

using wire::Step;

constexpr double kLargestExact = 9007199254740992.0;  // 2^53
constexpr int kMaxSteps = 64;

double NonZero(double divisor) {
  if (divisor == 0) throw Invalid("division by zero.");
  return divisor;
}

int ShiftCount(double count) {
  if (count < 0 || count > 63) throw Invalid("a shift by {} is outside 0 to 63.", count);
  return static_cast<int>(AsWhole(count));
}

double Apply(Step::Op op, double a) {
  switch (op) {
    case Step::OP_NEGATE:
      return -a;
    case Step::OP_NOT:
      return a == 0;
    case Step::OP_COMPLEMENT:
      return ~AsWhole(a);
    case Step::OP_FLOOR:
      return std::floor(a);
    case Step::OP_CEIL:
      return std::ceil(a);
    case Step::OP_LOG2:
      return std::log2(a);
    case Step::OP_LOG:
      return std::log(a);
    case Step::OP_EXP:
      return std::exp(a);
    case Step::OP_SQRT:
      return std::sqrt(a);
    case Step::OP_ABS:
      return std::abs(a);
    case Step::OP_RANDOM:
      throw Invalid("random() has a value only in an init's `each`. Write it there.");
    default:
      return std::bit_ceil<std::uint64_t>(AsWhole(std::ceil(std::max(a, 1.0))));
  }
}

double Apply(Step::Op op, double a, double b) {
  switch (op) {
    case Step::OP_ADD:
      return a + b;
    case Step::OP_SUBTRACT:
      return a - b;
    case Step::OP_MULTIPLY:
      return a * b;
    case Step::OP_DIVIDE:
      return a / NonZero(b);
    case Step::OP_REMAINDER:
      return AsWhole(a) % AsWhole(NonZero(b));
    case Step::OP_SHIFT_LEFT:
      return std::ldexp(AsWhole(a), ShiftCount(b));
    case Step::OP_SHIFT_RIGHT:
      return AsWhole(a) >> ShiftCount(b);
    case Step::OP_LESS:
      return a < b;
    case Step::OP_LESS_EQUAL:
      return a <= b;
    case Step::OP_GREATER:
      return a > b;
    case Step::OP_GREATER_EQUAL:
      return a >= b;
    case Step::OP_BIT_AND:
      return AsWhole(a) & AsWhole(b);
    case Step::OP_BIT_XOR:
      return AsWhole(a) ^ AsWhole(b);
    case Step::OP_BIT_OR:
      return AsWhole(a) | AsWhole(b);
    case Step::OP_MIN:
      return std::min(a, b);
    case Step::OP_MAX:
      return std::max(a, b);
    default:
      return std::ceil(a / NonZero(b));
  }
}

bool Equal(const Value& a, const Value& b) {
  if (a.index() != b.index()) {
    throw Invalid("cannot compare a number with a string: {} and {}.", ToText(a), ToText(b));
  }
  return a == b;
}

Value Operate(const Node& node, const Lookup& lookup) {
  const auto value = [&](int i) { return Evaluate(node.operands[i], lookup); };
  const auto holds = [&](int i) { return AsNumber(value(i)) != 0; };
  switch (node.op) {
    case Step::OP_SELECT:
      return value(holds(0) ? 1 : 2);
    case Step::OP_AND:
      return holds(0) && holds(1) ? 1.0 : 0.0;
    case Step::OP_OR:
      return holds(0) || holds(1) ? 1.0 : 0.0;
    case Step::OP_EQUAL:
      return Equal(value(0), value(1)) ? 1.0 : 0.0;
    case Step::OP_NOT_EQUAL:
      return Equal(value(0), value(1)) ? 0.0 : 1.0;
    default:
      break;
  }
  const double first = AsNumber(value(0));
  const double result =
      node.operands.size() == 1 ? Apply(node.op, first) : Apply(node.op, first, AsNumber(value(1)));
  if (!std::isfinite(result)) throw Invalid("the result is not a finite number.");
  return result;
}

// Whether only a device can evaluate it.
bool Varies(const Node& node) {
  if (node.kind == Node::Kind::kName) return node.value == Value("i");
  return node.op == Step::OP_RANDOM || std::ranges::any_of(node.operands, Varies);
}

void Emit(const Node& node, const Lookup& lookup, wire::Init::Formula& formula) {
  if (!Varies(node)) {
    formula.add_steps()->set_constant(AsNumber(Evaluate(node, lookup)));
    return;
  }
  if (node.kind == Node::Kind::kSizeOf) throw Invalid("sizeof() cannot depend on i.");
  if (node.op == Step::OP_SELECT && !Varies(node.operands[0])) {
    // The other branch need have no value at this shape.
    Emit(node.operands[AsNumber(Evaluate(node.operands[0], lookup)) != 0 ? 1 : 2], lookup, formula);
    return;
  }
  for (const Node& operand : node.operands) Emit(operand, lookup, formula);
  formula.add_steps()->set_op(node.kind == Node::Kind::kName ? Step::OP_INDEX : node.op);
}

}  // namespace

std::vector<std::string> NamesIn(const Node& node) {
  if (node.kind == Node::Kind::kName) return {ToText(node.value)};
  std::vector<std::string> names;
  for (const Node& operand : node.operands) {
    std::ranges::move(NamesIn(operand), std::back_inserter(names));
  }
  return names;
}

Value Evaluate(const Node& node, const Lookup& lookup) {
  switch (node.kind) {
    case Node::Kind::kLiteral:
      return node.value;
    case Node::Kind::kName:
      return lookup(std::get<std::string>(node.value));
    case Node::Kind::kSizeOf:
      return static_cast<double>(
          SizeOf(TypeNamed(ToText(Evaluate(node.operands[0], lookup))).type));
    default:
      return Operate(node, lookup);
  }
}

wire::Init::Formula CompileFormula(const Node& node, const Lookup& lookup) {
  wire::Init::Formula formula;
  Emit(node, lookup, formula);
  if (formula.steps_size() > kMaxSteps) {
    throw Invalid("this takes {} steps for each element, and the limit is {}. Use a .npy file.",
                  formula.steps_size(), kMaxSteps);
  }
  return formula;
}

double AsNumber(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  throw Invalid("'{}' is a string, where a number is needed.", ToText(value));
}

std::int64_t AsWhole(const Value& value) {
  const double number = AsNumber(value);
  if (std::abs(number) > kLargestExact) {
    throw Invalid("{} is beyond 2^53, up to which whole numbers are exact.", number);
  }
  if (number != std::floor(number)) {
    throw Invalid("{} is not a whole number. Round a quotient with cdiv(a, b) or floor(a / b).",
                  number);
  }
  return static_cast<std::int64_t>(number);
}

std::string ToText(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  // Adding zero turns -0 into 0. Up to 1e16, and so up to 2^53, fmt writes no exponent.
  return fmt::format("{}", std::get<double>(value) + 0.0);
}

}  // namespace gpubench::suite
