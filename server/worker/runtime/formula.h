// Evaluates the postfix programs that wire::Step describes.
#pragma once

#include "floats.h"
#include "random.h"

namespace gpubench::elements {

constexpr int kMaxSteps = 64;

// The numbers of wire::Step::Op.
enum class Op : unsigned char {
  kConstant,
  kIndex,
  kNegate,
  kNot,
  kComplement,
  kFloor,
  kCeil,
  kLog2,
  kNextPow2,
  kAbs,
  kSqrt,
  kLog,
  kExp,
  kRandom,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kEqual,
  kNotEqual,
  kBitAnd,
  kBitXor,
  kBitOr,
  kAnd,
  kOr,
  kMin,
  kMax,
  kCdiv,
  kSelect,
};

GPUBENCH_ELEMENT int Operands(Op op) {
  if (op <= Op::kIndex) return 0;
  if (op <= Op::kRandom) return 1;
  return op == Op::kSelect ? 3 : 2;
}

GPUBENCH_ELEMENT double Apply(Op op, double a) {
  switch (op) {
    case Op::kNegate:
      return -a;
    case Op::kNot:
      return a == 0;
    case Op::kComplement:
      return static_cast<double>(~Truncate(a));
    case Op::kFloor:
      return GPUBENCH_LIBC(floor)(a);
    case Op::kCeil:
      return GPUBENCH_LIBC(ceil)(a);
    case Op::kLog2:
      return GPUBENCH_LIBC(log2)(a);
    case Op::kAbs:
      return Magnitude(a);
    case Op::kSqrt:
      return GPUBENCH_LIBC(sqrt)(a);
    case Op::kLog:
      return GPUBENCH_LIBC(log)(a);
    case Op::kExp:
      return GPUBENCH_LIBC(exp)(a);
    default: {
      double power = 1;
      while (power < a) power += power;
      return power;
    }
  }
}

GPUBENCH_ELEMENT long long ApplyToIntegers(Op op, long long a, long long b) {
  const bool shifts = b >= 0 && b < 64;
  switch (op) {
    case Op::kRemainder:
      return b == 0 || b == -1 ? 0 : a % b;
    case Op::kShiftLeft:
      return shifts ? static_cast<long long>(static_cast<Bits>(a) << b) : 0;
    case Op::kShiftRight:
      return shifts ? a >> b : 0;
    case Op::kBitAnd:
      return a & b;
    case Op::kBitXor:
      return a ^ b;
    default:
      return a | b;
  }
}

GPUBENCH_ELEMENT double Apply(Op op, double a, double b) {
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return Times(a, b);
    case Op::kDivide:
      return a / b;
    case Op::kLess:
      return a < b;
    case Op::kLessEqual:
      return a <= b;
    case Op::kGreater:
      return a > b;
    case Op::kGreaterEqual:
      return a >= b;
    case Op::kEqual:
      return a == b;
    case Op::kNotEqual:
      return a != b;
    case Op::kAnd:
      return a != 0 && b != 0;
    case Op::kOr:
      return a != 0 || b != 0;
    case Op::kMin:
      return b < a ? b : a;
    case Op::kMax:
      return a < b ? b : a;
    case Op::kCdiv:
      return GPUBENCH_LIBC(ceil)(a / b);
    default:
      return static_cast<double>(ApplyToIntegers(op, Truncate(a), Truncate(b)));
  }
}

// The program must be well formed: no step lacks an operand, and one value is left.
GPUBENCH_ELEMENT double Evaluate(const unsigned char* ops, const double* constants, int steps,
                                 Bits key, Bits index) {
  double stack[kMaxSteps];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no <array>.
  stack[0] = 0;
  int size = 0;
  for (int step = 0; step < steps; ++step) {
    const auto op = static_cast<Op>(ops[step]);
    const int operands = Operands(op);
    size -= operands;
    double* top = &stack[size++];
    if (operands == 0) *top = op == Op::kIndex ? static_cast<double>(index) : constants[step];
    if (operands == 1) {
      *top = op == Op::kRandom ? Uniform(Random(key, Truncate(top[0]))) : Apply(op, top[0]);
    }
    if (operands == 2) *top = Apply(op, top[0], top[1]);
    if (operands == 3) *top = top[0] != 0 ? top[1] : top[2];
  }
  return stack[0];
}

}  // namespace gpubench::elements
