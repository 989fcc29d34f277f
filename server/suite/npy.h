// The header of a NumPy .npy file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/suite/element_types.h"

namespace gpubench::suite {

struct NpyLayout {
  // Kind and size, such as "f4".
  std::string type;
  std::vector<std::uint64_t> shape;
  // Where the elements start. They fill the rest of the file.
  std::size_t offset = 0;
};

// Throws Error unless `content` is a whole array in C order, with little-endian elements.
NpyLayout ReadNpyLayout(std::string_view content);

// Throws Error unless the array can fill a buffer of this type and shape as it is.
void CheckNpyFits(const NpyLayout& layout, const ElementType& type,
                  const std::vector<std::uint64_t>& shape);

}  // namespace gpubench::suite
