// An array's address can change its speed by a tenth. It follows from all that the process has
// allocated and freed before, such as the text of a source, and so differs between a pair's sides.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

namespace gpubench::worker::python {

// While it lives, it fills the gaps in malloc's heap. The arrays that come next are then placed
// alike in all processes that have given the same `number`.
class HeapLayout {
 public:
  explicit HeapLayout(std::size_t number);

 private:
  // Gives the address of the block's end.
  std::size_t Take(std::size_t bytes);

  std::vector<std::unique_ptr<void, decltype(&std::free)>> blocks_;
};

}  // namespace gpubench::worker::python
