// Included after a user's source, to describe and call its functions. For g++ and nvcc.
#pragma once

#include <type_traits>
#include <utility>

#include "exports.h"

struct CUstream_st;
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace gpubench::thunk {

// The number of T's wire::Type, or -1.
template <typename T>
constexpr int TypeNumber() {
  if constexpr (std::is_enum_v<T>) {
    return TypeNumber<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return 14;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int kSize = sizeof(T);
    return kSize > 8 ? -1 : (kSize == 8 ? 12 : 6 + kSize / 2 * 2) + !std::is_signed_v<T>;
  } else {
    return std::is_same_v<T, float>             ? 0
           : std::is_same_v<T, double>          ? 1
           : std::is_same_v<T, ::__half>        ? 2
           : std::is_same_v<T, ::__nv_bfloat16> ? 3
           : std::is_same_v<T, ::__nv_fp8_e4m3> ? 4
           : std::is_same_v<T, ::__nv_fp8_e5m2> ? 5
                                                : -1;
  }
}

template <typename T>
Parameter DescribeParameter() {
  const auto kind = std::is_same_v<T, ::CUstream_st*> ? Parameter::Kind::kStream
                    : std::is_pointer_v<T>            ? Parameter::Kind::kPointer
                                                      : Parameter::Kind::kValue;
  return {kind, TypeNumber<std::remove_cv_t<std::remove_pointer_t<T>>>(), sizeof(T),
          __PRETTY_FUNCTION__};
}

// There is one of these for each entry, whose index is kEntry.
template <int kEntry, typename Result, typename... Parameters>
struct Caller {
  static inline Result (*function)(Parameters...);

  template <std::size_t... kIndex>
  static void Unpack([[maybe_unused]] void* const* arguments, std::index_sequence<kIndex...>) {
    function(
        static_cast<Parameters&&>(*static_cast<std::decay_t<Parameters>*>(arguments[kIndex]))...);
  }
  static void Call(void* const* arguments) {
    Unpack(arguments, std::index_sequence_for<Parameters...>());
  }
};

template <int kEntry, typename Result, typename... Parameters>
const Function* DescribeEntry(Result (*function)(Parameters...)) {
  using Entry = Caller<kEntry, Result, Parameters...>;
  Entry::function = function;
  static const Parameter parameters[] = {DescribeParameter<std::decay_t<Parameters>>()..., {}};
  static const Function described = {sizeof...(Parameters), parameters, &Entry::Call};
  return &described;
}

template <typename T>
const char* FillSymbol(T& symbol, const void* value, unsigned long size) {
#if defined(__CUDACC__) && !defined(GPUBENCH_CPU)
  const cudaError_t error = cudaMemcpyToSymbol(symbol, value, size);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
#else
  if (std::is_const_v<T>) return "it is const";
  __builtin_memcpy(const_cast<void*>(static_cast<const volatile void*>(&symbol)), value, size);
  return nullptr;
#endif
}

}  // namespace gpubench::thunk
