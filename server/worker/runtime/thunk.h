// Included after a user's source, to call its functions. For g++ and nvcc.
#pragma once

#include <type_traits>
#include <utility>

#include "describe.h"

namespace gpubench::thunk {

// There is one of these for each entry, whose key is kEntry.
template <unsigned long long kEntry, typename Result, typename... Parameters>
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

template <unsigned long long kEntry, typename Result, typename... Parameters>
const ExportedFunction* ExportFunction(Result (*function)(Parameters...)) {
  using Entry = Caller<kEntry, Result, Parameters...>;
  Entry::function = function;
  static const ExportedFunction exported = {&Entry::Call};
  return &exported;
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
