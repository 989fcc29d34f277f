// Describes the types of a user's parameters and variables at compile time. For g++, nvcc and
// NVRTC, so it is C++14 without the standard library. It comes before the user's source and its
// macros, and describe_cuda.h after them.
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

// Of several functions that take a Rank first, the one with the highest that fits is called.
template <int kRank>
struct Rank : Rank<kRank - 1> {};
template <>
struct Rank<0> {};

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

// The number of a type's wire::Type, or -1.
template <typename Type, bool kIsEnum = __is_enum(Type)>
struct Number {
  static constexpr int kValue = -1;
};
template <typename Type>
struct Number<Type, true> : Number<__underlying_type(Type)> {};
#define GPUBENCH_NUMBER(type, number)     \
  template <>                             \
  struct Number<type, false> {            \
    static constexpr int kValue = number; \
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
struct Traits {
  static constexpr int kKind = 0;
  static constexpr int kType = Number<Type>::kValue;
};
template <typename Type>
struct Traits<Type*> {
  static constexpr int kKind = 1;
  static constexpr int kType = Number<typename Plain<Type>::Result>::kValue;
};
// Stands for a member or a parameter that there is not.
struct Missing {};
template <>
struct Traits<Missing> {
  static constexpr int kKind = 3;
  static constexpr int kType = -1;
};

template <typename Declared, unsigned long kPlace = 0>
struct Member {
  using Type = typename Plain<Declared>::Result;
  static constexpr unsigned long kOffset = kPlace;
};

template <typename Array, unsigned long kIndex>
struct Element : Member<Missing> {};
template <typename Type, unsigned long kCount, unsigned long kIndex>
struct Element<Type[kCount], kIndex>
    : Member<Type, (kIndex < kCount ? kIndex * sizeof(Type) : ~0UL)> {};

template <int kIndex, typename Function>
struct Parameter : Member<Missing> {};
template <typename Result, typename First, typename... Rest>
struct Parameter<0, Result (*)(First, Rest...)> : Member<First> {};
template <int kIndex, typename Result, typename First, typename... Rest>
struct Parameter<kIndex, Result (*)(First, Rest...)> : Parameter<kIndex - 1, Result (*)(Rest...)> {
};

// A struct can be made of as many empty braces as it has fields.
template <typename Type>
GPUBENCH_CONSTEXPR auto HasTwoFields(Rank<1>) -> decltype(Type{{}, {}}, true) {
  return true;
}
template <typename Type>
GPUBENCH_CONSTEXPR bool HasTwoFields(Rank<0>) {
  return false;
}

template <typename Described>
GPUBENCH_CONSTEXPR Record Named(Record record) {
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
GPUBENCH_CONSTEXPR Record Describe(unsigned long long key, int number, bool has_more_fields) {
  using Type = typename Found::Type;
  return Named<Type>({key,
                      number,
                      Found::kOffset == ~0UL ? Traits<Missing>::kKind : Traits<Type>::kKind,
                      Traits<Type>::kType,
                      sizeof(Type),
                      static_cast<unsigned>(Found::kOffset),
                      has_more_fields,
                      {}});
}

template <int kCount>
struct Records {
  Record all[kCount + 1];
};

// The last record is of a missing parameter, so that a function with none has one too.
template <typename Result, typename... Parameters>
GPUBENCH_CONSTEXPR Records<sizeof...(Parameters)> DescribeParameters(unsigned long long key,
                                                                     Result (*)(Parameters...)) {
  int number = 0;
  return {{Describe<Member<Parameters>>(
               key, number++, HasTwoFields<typename Plain<Parameters>::Result>(Rank<1>()))...,
           Describe<Member<Missing>>(key, number++, false)}};
}

}  // namespace thunk
}  // namespace gpubench
// NOLINTEND(modernize-*)
