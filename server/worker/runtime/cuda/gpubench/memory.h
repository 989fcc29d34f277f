// The runtime API's memory functions. All memory is the host's, and every call is synchronous.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "launch.h"

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
enum : unsigned {
  cudaHostAllocDefault = 0,
  cudaHostAllocPortable = 1,
  cudaHostAllocMapped = 2,
  cudaHostAllocWriteCombined = 4,
  cudaHostRegisterDefault = 0,
  cudaMemAttachGlobal = 1,
};

#define GPUBENCH_ALLOCATOR(name, Extra)                          \
  template <typename T>                                          \
  cudaError_t name(T** pointer, size_t bytes, Extra = {}) {      \
    return posix_memalign((void**)pointer, 256, bytes) == 0      \
               ? cudaSuccess                                     \
               : gpubench::cpu::Fail(cudaErrorMemoryAllocation); \
  }
GPUBENCH_ALLOCATOR(cudaMalloc, unsigned)
GPUBENCH_ALLOCATOR(cudaMallocHost, unsigned)
GPUBENCH_ALLOCATOR(cudaMallocManaged, unsigned)
GPUBENCH_ALLOCATOR(cudaHostAlloc, unsigned)
GPUBENCH_ALLOCATOR(cudaMallocAsync, cudaStream_t)

template <typename T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 255) / 256 * 256;
  return cudaMalloc(pointer, *pitch * height);
}

inline cudaError_t cudaFree(void* pointer) {
  free(pointer);
  return cudaSuccess;
}
inline cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t) { return cudaFree(pointer); }

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  if (bytes != 0) memmove(to, from, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t = nullptr) {
  return cudaMemcpy(to, from, bytes, kind);
}
inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  for (size_t row = 0; row < height; ++row) {
    cudaMemcpy((char*)to + row * to_pitch, (const char*)from + row * from_pitch, width, kind);
  }
  return cudaSuccess;
}

inline cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  if (bytes != 0) memset(to, byte, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t = nullptr) {
  return cudaMemset(to, byte, bytes);
}

template <typename T>
cudaError_t cudaMemcpyToSymbol(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  if (offset + bytes > sizeof symbol) return gpubench::cpu::Fail(cudaErrorInvalidValue);
  return cudaMemcpy((char*)&symbol + offset, from, bytes, kind);
}
template <typename T>
cudaError_t cudaMemcpyToSymbolAsync(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t = nullptr) {
  return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}
template <typename T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  if (offset + bytes > sizeof symbol) return gpubench::cpu::Fail(cudaErrorInvalidValue);
  return cudaMemcpy(to, (const char*)&symbol + offset, bytes, kind);
}
template <typename T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  *address = (void*)&symbol;
  return cudaSuccess;
}
