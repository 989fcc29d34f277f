#include "server/suite/npy.h"

#include <re2/re2.h>

#include "proto/error.h"

namespace gpubench::suite {

NpyLayout ReadNpyLayout(std::string_view content) {
  // The magic, two version bytes, and the header's length in two bytes or, from version 2, four.
  constexpr std::size_t kLengthAt = 8;
  if (!content.starts_with("\x93NUMPY") || content.size() < kLengthAt + 4) {
    throw Invalid("this is not a .npy file. Write it with numpy.save().");
  }
  const std::size_t length_bytes = content[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  for (std::size_t i = length_bytes; i-- > 0;) {
    length = length << 8 | static_cast<unsigned char>(content[kLengthAt + i]);
  }
  const std::string header(content.substr(kLengthAt + length_bytes, length));

  NpyLayout layout{.offset = kLengthAt + length_bytes + length};
  std::string byte_order;
  std::string shape;
  std::uint32_t element_bytes = 0;
  if (!RE2::PartialMatch(header, R"('descr':\s*'([<>|=])([a-zA-Z](\d+))')", &byte_order,
                         &layout.type, &element_bytes) ||
      !RE2::PartialMatch(header, R"('shape':\s*\(([^)]*)\))", &shape)) {
    throw Invalid("this .npy file does not hold a plain array of numbers.");
  }
  if (byte_order == ">") throw Invalid("this array is big-endian. Save it as little-endian.");
  if (RE2::PartialMatch(header, R"('fortran_order':\s*True)")) {
    throw Invalid("this array is in Fortran order. Save numpy.ascontiguousarray() of it.");
  }
  re2::StringPiece extents(shape);
  double bytes = element_bytes;
  for (std::uint64_t extent = 0; RE2::FindAndConsume(&extents, R"((\d+))", &extent);) {
    layout.count *= extent;
    bytes *= static_cast<double>(extent);
  }
  if (static_cast<double>(layout.offset) + bytes != static_cast<double>(content.size())) {
    throw Invalid("this .npy file has {} bytes, but its header promises {}. Save it again.",
                  content.size(), static_cast<double>(layout.offset) + bytes);
  }
  return layout;
}

}  // namespace gpubench::suite
