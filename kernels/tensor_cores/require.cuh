// Turns an error of the CUDA runtime into an exception, which ends the case with its text.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

inline void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}
