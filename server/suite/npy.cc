#include "server/suite/npy.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <numeric>

#include "proto/common/error.h"
#include "proto/common/units.h"
#include "server/common/types.h"

namespace gpubench::suite {
namespace {

using Shape = std::vector<std::uint64_t>;

// "float64" for "f8", which would read as a float of eight bits.
std::string DtypeName(std::string_view type) {
  if (type == "b1") return "bool";
  for (const std::string_view kind : {"float", "int", "uint", "complex"}) {
    if (kind[0] == type[0]) return fmt::format("{}{}", kind, 8 * *ParseNumber(type.substr(1)));
  }
  return std::string(type);
}

void CheckType(const std::string& found, const ElementType& type) {
  if (type.numpy[0] != 'V') {
    if (found == type.numpy) return;
    throw Invalid(R"(it holds {}, but the arg is {}. Save array.astype("{}").)", DtypeName(found),
                  type.name, DtypeName(type.numpy));
  }
  // NumPy lacks bf16 and fp8, so people save their bits as integers, or as the types of ml_dtypes.
  const std::string_view kinds = type.type == wire::TYPE_F8E5M2 ? "Vuif" : "Vui";
  if (found.substr(1) == type.numpy.substr(1) && std::ranges::count(kinds, found[0]) > 0) return;
  throw Invalid(R"(it holds {}, but the arg is {}. Convert it, and save the bits as uint{}.)",
                DtypeName(found), type.name, 8 * SizeOf(type.type));
}

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

double Elements(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
}

}  // namespace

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
  if (!RE2::PartialMatch(header, R"('descr':\s*'([<>|=])([biufcV](\d+))')", &byte_order,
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
    layout.shape.push_back(extent);
    bytes *= static_cast<double>(extent);
  }
  if (static_cast<double>(layout.offset) + bytes != static_cast<double>(content.size())) {
    throw Invalid("this .npy file has {} bytes, but its header promises {}. Save it again.",
                  content.size(), static_cast<double>(layout.offset) + bytes);
  }
  return layout;
}

void CheckNpyFits(const NpyLayout& layout, const ElementType& type, const Shape& shape) {
  CheckType(layout.type, type);
  // Flattening either side is usual, but other extents of the same rank mean a transposed array.
  const Shape found = WithoutOnes(layout.shape);
  const Shape wanted = WithoutOnes(shape);
  if (Elements(found) != Elements(wanted) || (found.size() == wanted.size() && found != wanted)) {
    throw Invalid("it has the shape ({}), but the arg has ({}). Save it in that shape.",
                  fmt::join(layout.shape, ", "), fmt::join(shape, ", "));
  }
}

}  // namespace gpubench::suite
