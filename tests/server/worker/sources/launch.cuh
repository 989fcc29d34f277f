// A launch that stands in a header, and in a macro.
#pragma once

#define LAUNCH(kernel, ...) kernel<<<2, 3>>>(__VA_ARGS__)

namespace nested {

template <typename T, int kStep = 1>
static __global__ void add(T* count, const float* optional) {
  if (optional == nullptr) atomicAdd(count, kStep);
}

inline void launch_from_header(int* count) { LAUNCH(add, count, NULL); }

}  // namespace nested
