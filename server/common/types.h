// Facts about element types that both the daemon and its workers need.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gpubench/worker/program.pb.h"

namespace gpubench {

// The poison of floats: an element of such bytes is NaN in each float type.
constexpr std::uint8_t kNanByte = 0xff;

// Bytes in one element.
constexpr std::uint32_t SizeOf(wire::Type type) {
  switch (type) {
    case wire::TYPE_F64:
    case wire::TYPE_I64:
    case wire::TYPE_U64:
      return 8;
    case wire::TYPE_F32:
    case wire::TYPE_I32:
    case wire::TYPE_U32:
      return 4;
    case wire::TYPE_F16:
    case wire::TYPE_BF16:
    case wire::TYPE_I16:
    case wire::TYPE_U16:
      return 2;
    default:
      return 1;
  }
}

constexpr bool IsFloat(wire::Type type) { return type <= wire::TYPE_F8E5M2; }

inline std::uint64_t BytesOf(const wire::Buffer& buffer) {
  return buffer.count() * SizeOf(buffer.type());
}

inline bool IsOutput(const wire::Buffer& buffer) {
  return buffer.role() == wire::Buffer::ROLE_OUT || buffer.role() == wire::Buffer::ROLE_INOUT;
}

// Whether two leaves can be compared.
inline bool AreAlike(const wire::Buffer& a, const wire::Buffer& b) {
  return a.type() == b.type() && std::ranges::equal(a.shape(), b.shape());
}

// Whether another seed gives the buffer other first values.
inline bool DependsOnSeed(const wire::Buffer& buffer) {
  const wire::Init& init = buffer.init();
  if (init.has_formula())
    return std::ranges::count(init.formula().steps(), wire::Step::OP_RANDOM, &wire::Step::op) > 0;
  return init.has_normal() || init.has_probabilities() || init.range().min() < init.range().max();
}

// Whether the buffer gets its first values back before every sample.
inline bool IsRestored(const wire::Buffer& buffer) {
  return buffer.role() != wire::Buffer::ROLE_IN && buffer.has_init();
}

// For the wide types, room for a long sum in another order. For the narrow ones, whose arithmetic
// is done in f32, room for a few roundings of the result.
constexpr double DefaultRtol(wire::Type type) {
  switch (type) {
    case wire::TYPE_F64:
      return 1e-10;
    case wire::TYPE_F32:
      return 1e-4;
    case wire::TYPE_F16:
      return 0x1p-8;
    case wire::TYPE_BF16:
      return 0x1p-6;
    case wire::TYPE_F8E4M3:
      return 0x1p-3;
    case wire::TYPE_F8E5M2:
      return 0x1p-2;
    default:
      return 0;
  }
}

}  // namespace gpubench
