#include "server/worker/python/heap_layout.h"

#include <unistd.h>

#include <array>
#include <cstdint>

namespace gpubench::worker::python {

HeapLayout::HeapLayout(std::size_t number) {
  // malloc keeps lists of its own for blocks that are smaller than the last.
  constexpr std::array<std::size_t, 3> kSizes = {65536, 4096, 1040};
  constexpr std::size_t kMaxBlocks = 2048;
  // The page counts too, and not only the place within it.
  constexpr std::size_t kPeriod = 1 << 20;
  blocks_.reserve((kSizes.size() + 1) * kMaxBlocks);
  std::size_t end = 0;
  for (const std::size_t size : kSizes) {
    // The heap grows only once no gap has room.
    const void* const limit = ::sbrk(0);
    for (std::size_t i = 0; i < kMaxBlocks && ::sbrk(0) == limit; ++i) end = Take(size);
  }
  // In blocks that are too small to be mapped apart from the heap, and too large for any gap.
  const std::size_t distance = (number * alignof(std::max_align_t) - end) % kPeriod;
  for (std::size_t i = 0; i < distance / kSizes[0]; ++i)
    Take(kSizes[0] - alignof(std::max_align_t));
  Take(kSizes[1] + distance % kSizes[0]);
}

std::size_t HeapLayout::Take(std::size_t bytes) {
  const void* const block = blocks_.emplace_back(std::malloc(bytes), &std::free).get();
  return reinterpret_cast<std::uintptr_t>(block) + bytes;
}

}  // namespace gpubench::worker::python
