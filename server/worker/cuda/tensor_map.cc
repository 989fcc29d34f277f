#include "server/worker/cuda/tensor_map.h"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "server/common/arguments.h"
#include "server/common/types.h"

namespace gpubench::worker::cuda {
namespace {

static_assert(sizeof(CUtensorMap) == kTensorMapBytes);

// The type matters to the NaN fill and to reductions. A copy needs only its size.
CUtensorMapDataType MapTypeOf(wire::Type type) {
  switch (type) {
    case wire::TYPE_F64:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    case wire::TYPE_F32:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case wire::TYPE_F16:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case wire::TYPE_BF16:
      return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case wire::TYPE_I64:
      return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case wire::TYPE_U64:
      return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    case wire::TYPE_I32:
      return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case wire::TYPE_U32:
      return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    default:
      return SizeOf(type) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8;
  }
}

}  // namespace

std::vector<std::byte> EncodeTensorMap(const Gpu& gpu, const wire::Argument::TensorMap& map,
                                       wire::Type type, Address address) {
  if (gpu.Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < 9) {
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  fmt::format("It takes a tensor map, which this {} GPU does not have. Say so with "
                              "requires = \"sm_90\".",
                              gpu.description().arch()));
  }
  // The driver wants an address for the strides even where there are none.
  std::vector<cuuint64_t> strides(map.strides().begin(), map.strides().end());
  strides.push_back(0);
  const std::vector<cuuint32_t> steps(map.extents_size(), 1);
  // Both enumerations count the powers of two from their least, after a 0 for none.
  const auto swizzle = static_cast<CUtensorMapSwizzle>(std::bit_width(map.swizzle() / 32));
  const auto promotion =
      static_cast<CUtensorMapL2promotion>(std::bit_width(map.l2_promotion() / 64));
  CUtensorMap encoded{};
  const CUresult result = UnlessFault(Cuda().cuTensorMapEncodeTiled(
      &encoded, MapTypeOf(type), map.extents_size(), reinterpret_cast<void*>(address),
      map.extents().data(), strides.data(), map.box().data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
      map.fills_with_nan() ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                           : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  if (result != CUDA_SUCCESS) {
    throw Failure(wire::Failure::KIND_UNLAUNCHABLE,
                  fmt::format("The driver refuses a tensor map: {}. Try a smaller `box`.",
                              Explain(Cuda(), result)));
  }
  const auto bytes = std::as_bytes(std::span(&encoded, 1));
  return {bytes.begin(), bytes.end()};
}

}  // namespace gpubench::worker::cuda
