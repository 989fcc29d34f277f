#include "server/worker/cpu/pages.h"

#include <sys/mman.h>

namespace gpubench::worker {

std::unique_ptr<Pages> Pages::Map(std::size_t bytes) {
  const std::size_t size = bytes + 2 * kFenceBytes;
  void* start = ::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  std::unique_ptr<Pages> pages(new Pages(start, size));
  if (::mprotect(pages->data(), bytes, PROT_READ | PROT_WRITE) != 0) return nullptr;
  return pages;
}

Pages::~Pages() { ::munmap(start_, size_); }

}  // namespace gpubench::worker
