// Describes the types of a user's parameters and variables at compile time. For g++, nvcc and
// NVRTC, so it is C++14 without the standard library. It comes before the user's source and its
// macros, and describe_cuda.h after them. What is named after them has a name that no macro is
// likely to have.
#pragma once

#include "exports.h"

#if defined(__CUDACC__) && !defined(GPUBENCH_CPU)
#define GPUBENCH_CONSTEXPR __host__ __device__ constexpr
#else
#define GPUBENCH_CONSTEXPR constexpr
#endif
#ifdef __CUDACC_RTC__
#define GPUBENCH_OFFSET(type, field) __INTADDR__(&static_cast<type*>(nullptr)->field)
#else
#define GPUBENCH_OFFSET(type, field) __builtin_offsetof(type, field)
#endif

// NOLINTBEGIN(modernize-*)
namespace gpubench {
namespace thunk {

// Of several functions that take a OverloadRank first, the one with the highest that fits is
// called.
template <int kRank>
struct OverloadRank : OverloadRank<kRank - 1> {};
template <>
struct OverloadRank<0> {};

template <typename Type>
struct Plain {
  using Result = Type;
};
template <typename Type>
struct Plain<const Type> : Plain<Type> {};
template <typename Type>
struct Plain<volatile Type> : Plain<Type> {};
template <typename Type>
struct Plain<const volatile Type> : Plain<Type> {};
template <typename Type>
struct Plain<Type&> : Plain<Type> {};
template <typename Type>
struct Plain<Type&&> : Plain<Type> {};
template <typename Type>
struct Plain<Type* __restrict__> : Plain<Type*> {};

// The number of a type's wire::Type, or -1. describe_cuda.h defines it for all but these.
template <typename Type, bool kIsEnum = __is_enum(Type)>
struct WireNumber;
template <typename Type>
struct WireNumber<Type, true> : WireNumber<__underlying_type(Type)> {};
#define GPUBENCH_NUMBER(type, number)          \
  template <>                                  \
  struct WireNumber<type, false> {             \
    static constexpr int kWireNumber = number; \
  };
GPUBENCH_NUMBER(float, 0)
GPUBENCH_NUMBER(double, 1)
GPUBENCH_NUMBER(char, 6)
GPUBENCH_NUMBER(signed char, 6)
GPUBENCH_NUMBER(unsigned char, 7)
GPUBENCH_NUMBER(short, 8)
GPUBENCH_NUMBER(unsigned short, 9)
GPUBENCH_NUMBER(int, 10)
GPUBENCH_NUMBER(unsigned, 11)
GPUBENCH_NUMBER(long, 12)
GPUBENCH_NUMBER(long long, 12)
GPUBENCH_NUMBER(unsigned long, 13)
GPUBENCH_NUMBER(unsigned long long, 13)
GPUBENCH_NUMBER(bool, 14)

template <typename Type>
struct WireTraits {
  static constexpr int kWireKind = 0;
  static constexpr int kWireType = WireNumber<Type>::kWireNumber;
};
template <typename Type>
struct WireTraits<Type*> {
  static constexpr int kWireKind = 1;
  static constexpr int kWireType = WireNumber<typename Plain<Type>::Result>::kWireNumber;
};
// Stands for a member or a parameter that there is not.
struct MissingMember {};
template <>
struct WireTraits<MissingMember> {
  static constexpr int kWireKind = 3;
  static constexpr int kWireType = -1;
};

template <typename Declared, unsigned long kPlace = 0>
struct MemberAt {
  using MemberType = typename Plain<Declared>::Result;
  static constexpr unsigned long kOffset = kPlace;
};

template <typename Array, unsigned long kIndex>
struct ElementOfArray : MemberAt<MissingMember> {};
template <typename Type, unsigned long kCount, unsigned long kIndex>
struct ElementOfArray<Type[kCount], kIndex>
    : MemberAt<Type, (kIndex < kCount ? kIndex * sizeof(Type) : ~0UL)> {};

template <int kIndex, typename Function>
struct ParameterOf : MemberAt<MissingMember> {};
template <typename Result, typename First, typename... Rest>
struct ParameterOf<0, Result (*)(First, Rest...)> : MemberAt<First> {};
template <int kIndex, typename Result, typename First, typename... Rest>
struct ParameterOf<kIndex, Result (*)(First, Rest...)>
    : ParameterOf<kIndex - 1, Result (*)(Rest...)> {};

// A struct can be made of as many empty braces as it has fields.
template <typename Type>
GPUBENCH_CONSTEXPR auto HasTwoFields(OverloadRank<1>) -> decltype(Type{{}, {}}, true) {
  return true;
}
template <typename Type>
GPUBENCH_CONSTEXPR bool HasTwoFields(OverloadRank<0>) {
  return false;
}

template <typename Described>
GPUBENCH_CONSTEXPR LayoutRecord Named(LayoutRecord record) {
#if !defined(__CUDA_ARCH__) || defined(GPUBENCH_CPU)
  const char* text = __PRETTY_FUNCTION__;
  while (*text != '\0' && *text++ != '=') {
  }
  for (unsigned i = 0; i + 1 < sizeof(record.name) && text[i] != '\0'; ++i)
    record.name[i] = text[i + 1];
#endif
  return record;
}

template <typename Found>
GPUBENCH_CONSTEXPR LayoutRecord DescribeMember(unsigned long long key, int number,
                                               bool has_more_fields) {
  using Type = typename Found::MemberType;
  return Named<Type>(
      {key,
       number,
       Found::kOffset == ~0UL ? WireTraits<MissingMember>::kWireKind : WireTraits<Type>::kWireKind,
       WireTraits<Type>::kWireType,
       sizeof(Type),
       static_cast<unsigned>(Found::kOffset),
       has_more_fields,
       alignof(Type),
       __is_aggregate(Type),
       {}});
}

template <int kCount>
struct Records {
  LayoutRecord all[kCount + 1];
};

// The last record is of a missing parameter, so that a function with none has one too.
template <typename Result, typename... Parameters>
GPUBENCH_CONSTEXPR Records<sizeof...(Parameters)> DescribeParameters(unsigned long long key,
                                                                     Result (*)(Parameters...)) {
  int number = 0;
  return {
      {DescribeMember<MemberAt<Parameters>>(
           key, number++, HasTwoFields<typename Plain<Parameters>::Result>(OverloadRank<1>()))...,
       DescribeMember<MemberAt<MissingMember>>(key, number++, false)}};
}

}  // namespace thunk
}  // namespace gpubench
// NOLINTEND(modernize-*)
