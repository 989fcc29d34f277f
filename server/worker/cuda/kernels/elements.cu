// Fills, converts, compares and sums buffers where they lie. Each kernel takes any grid of
// kThreads-wide blocks. Those with an answer leave one part of it for each block, for the host to
// merge in order, so that the same values always give the same sum.
#include "elements.h"
#include "signals.h"

namespace elements = gpubench::elements;
using elements::Bits;
using gpubench::worker::cuda::kThreads;

namespace {

__device__ Bits FirstIndex() { return Bits{blockIdx.x} * kThreads + threadIdx.x; }
__device__ Bits Stride() { return Bits{gridDim.x} * kThreads; }

template <typename Part>
__device__ void MergeBlock(const Part& mine, Part* parts) {
  // Shared variables cannot have initialisers, which Part's members do.
  __shared__ Bits storage[kThreads * sizeof(Part) / sizeof(Bits)];
  Part* tree = reinterpret_cast<Part*>(storage);
  tree[threadIdx.x] = mine;
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) Merge(tree[threadIdx.x], tree[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) parts[blockIdx.x] = tree[0];
}

}  // namespace

extern "C" __global__ void __launch_bounds__(kThreads)
    gpubench_fill(void* __restrict__ data, Bits count,
                  const elements::Pattern* __restrict__ pattern) {
  for (Bits i = FirstIndex(); i < count; i += Stride()) {
    elements::Write(data, i, pattern->type, elements::Generate(*pattern, i));
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gpubench_convert(void* __restrict__ to, const void* __restrict__ from, Bits count,
                     unsigned char to_number, unsigned char from_number) {
  const auto to_type = static_cast<elements::Type>(to_number);
  const auto from_type = static_cast<elements::Type>(from_number);
  for (Bits i = FirstIndex(); i < count; i += Stride()) {
    elements::Write(to, i, to_type,
                    elements::Convert(elements::Read(from, i, from_type), from_type, to_type));
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gpubench_verify(const void* data, Bits count, const elements::Pattern* pattern,
                    elements::Differences* parts) {
  elements::Differences found;
  for (Bits i = FirstIndex(); i < count; i += Stride()) {
    if (elements::Read(data, i, pattern->type) != elements::Generate(*pattern, i))
      elements::AddFailure(found, i);
  }
  MergeBlock(found, parts);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gpubench_compare(const void* actual, const void* expected, Bits count,
                     const elements::Tolerance* tolerance, elements::Differences* parts) {
  elements::Differences found;
  for (Bits i = FirstIndex(); i < count; i += Stride()) {
    elements::Compare(found, elements::Read(actual, i, tolerance->type),
                      elements::Read(expected, i, tolerance->type), i, *tolerance);
  }
  MergeBlock(found, parts);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gpubench_reduce(const void* data, Bits count, unsigned char type_number, unsigned char poison,
                    elements::Totals* parts) {
  const auto type = static_cast<elements::Type>(type_number);
  elements::Totals totals;
  for (Bits i = FirstIndex(); i < count; i += Stride()) {
    elements::Add(totals, elements::Read(data, i, type), i, type, poison);
  }
  MergeBlock(totals, parts);
}
