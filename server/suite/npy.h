// The header of a NumPy .npy file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace gpubench::suite {

struct NpyLayout {
  // Kind and size, such as "f4".
  std::string type;
  std::uint64_t count = 1;
  // Where the elements start. They fill the rest of the file.
  std::size_t offset = 0;
};

// Throws Error unless `content` is a whole array in C order, with little-endian elements.
NpyLayout ReadNpyLayout(std::string_view content);

}  // namespace gpubench::suite
