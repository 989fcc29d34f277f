#include "server/worker/python/heap_layout.h"

#include <gtest/gtest.h>

#include <cstdint>

namespace gpubench::worker::python {
namespace {

// Where in its mebibyte the next array lies.
std::uintptr_t NextPlace(std::size_t number) {
  const HeapLayout layout(number);
  const std::vector<float> array(1024);
  return reinterpret_cast<std::uintptr_t>(array.data()) % (1 << 20);
}

TEST(HeapLayout, PlacesArraysByItsNumberWhateverCameBefore) {
  const std::uintptr_t first = NextPlace(40000);
  std::vector<std::vector<char>> earlier(200);
  for (std::size_t i = 0; i < earlier.size(); ++i) earlier[i].resize(1 + 331 * i);
  for (std::size_t i = 0; i < earlier.size(); i += 2) earlier[i] = std::vector<char>();
  EXPECT_EQ(NextPlace(40000), first);
  EXPECT_EQ(NextPlace(40000 + 257), first + 4096 + 16);
}

}  // namespace
}  // namespace gpubench::worker::python
