#include "server/suite/element_types.h"

#include <algorithm>
#include <array>
#include <limits>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/common/types.h"
#include "server/suite/expression.h"

namespace gpubench::suite {
namespace {

template <typename T>
constexpr ElementType Like(std::string_view name, wire::Type type, std::string_view cpp,
                           std::string_view numpy) {
  using Limits = std::numeric_limits<T>;
  return {name,
          type,
          cpp,
          numpy,
          static_cast<double>(Limits::lowest()),
          static_cast<double>(Limits::max())};
}

constexpr auto kTypes = std::to_array<ElementType>({
    Like<double>("f64", wire::TYPE_F64, "double", "f8"),
    Like<float>("f32", wire::TYPE_F32, "float", "f4"),
    {"f16", wire::TYPE_F16, "__half", "f2", -65504, 65504},
    {"bf16", wire::TYPE_BF16, "__nv_bfloat16", "V2", -0x1.fep127, 0x1.fep127},
    {"f8e4m3", wire::TYPE_F8E4M3, "__nv_fp8_e4m3", "V1", -448, 448},
    {"f8e5m2", wire::TYPE_F8E5M2, "__nv_fp8_e5m2", "V1", -57344, 57344},
    Like<std::int8_t>("i8", wire::TYPE_I8, "signed char", "i1"),
    Like<std::uint8_t>("u8", wire::TYPE_U8, "unsigned char", "u1"),
    Like<std::int16_t>("i16", wire::TYPE_I16, "short", "i2"),
    Like<std::uint16_t>("u16", wire::TYPE_U16, "unsigned short", "u2"),
    Like<std::int32_t>("i32", wire::TYPE_I32, "int", "i4"),
    Like<std::uint32_t>("u32", wire::TYPE_U32, "unsigned int", "u4"),
    // What int64_t and uint64_t are on Linux.
    Like<std::int64_t>("i64", wire::TYPE_I64, "long", "i8"),
    Like<std::uint64_t>("u64", wire::TYPE_U64, "unsigned long", "u8"),
    Like<bool>("bool", wire::TYPE_BOOL, "bool", "b1"),
});

}  // namespace

const ElementType* FindType(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &ElementType::name);
  return type == kTypes.end() ? nullptr : type;
}

const ElementType& TypeNamed(std::string_view name) {
  if (const ElementType* type = FindType(name)) return *type;
  std::vector<std::string> names;
  for (const ElementType& type : kTypes) {
    if (type.cpp == name) throw Invalid(R"(write the type "{}" as "{}".)", name, type.name);
    names.emplace_back(type.name);
  }
  throw Invalid("{}", UnknownName("type", name, "types", names));
}

double Fit(double value, const ElementType& type) {
  if (!IsFloat(type.type)) AsWhole(value);
  if (value < type.lowest || value > type.highest) {
    throw Invalid("{} does not fit {}. Use a wider type.", ToText(value), type.name);
  }
  return value;
}

std::string CppNameOf(wire::Type type) { return std::string(TypeNamed(Word(type)).cpp); }

}  // namespace gpubench::suite
