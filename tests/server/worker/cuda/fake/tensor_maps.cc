// What cuda.h requires of a tensor map. The map itself holds only its address.
#include <array>
#include <cstring>

#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {

extern "C" CUresult cuTensorMapEncodeTiled(
    CUtensorMap* tensorMap, CUtensorMapDataType tensorDataType, cuuint32_t tensorRank,
    void* globalAddress, const cuuint64_t* globalDim, const cuuint64_t* globalStrides,
    const cuuint32_t* boxDim, const cuuint32_t* elementStrides, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2Promotion,
    CUtensorMapFloatOOBfill oobFill) {
  return Call(__func__, Needs::kContext, [&] {
    // In the order of CUtensorMapDataType.
    constexpr std::array<unsigned, 10> kSizes = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2};
    const unsigned size = kSizes.at(tensorDataType);
    const auto address = reinterpret_cast<CUdeviceptr>(globalAddress);
    Require(Setting("FAKE_CUDA_ARCH", 90) >= 90, "this GPU has no tensor maps");
    Require(reinterpret_cast<std::uintptr_t>(tensorMap) % 64 == 0 && address % 16 == 0,
            "misaligned");
    Require(tensorRank >= 1 && tensorRank <= 5 && globalStrides != nullptr, "the rank is wrong");
    Require(interleave == CU_TENSOR_MAP_INTERLEAVE_NONE, "the fake does not interleave");
    Require(boxDim[0] * size % 16 == 0, "the box's rows are no multiple of 16 bytes");
    Require(swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || boxDim[0] * size <= 16U << swizzle,
            "the box's rows are wider than the swizzle");
    Require(oobFill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
                tensorDataType >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
            "only floats can be NaN");
    std::string line = "tensor map type=" + std::to_string(tensorDataType) +
                       " swizzle=" + std::to_string(swizzle) +
                       " l2=" + std::to_string(l2Promotion) + " fill=" + std::to_string(oobFill);
    std::uint64_t last = 0;
    for (cuuint32_t i = 0; i < tensorRank; ++i) {
      const std::uint64_t stride = i == 0 ? size : globalStrides[i - 1];
      Require(globalDim[i] >= 1 && globalDim[i] <= 1ULL << 32, "an extent is out of range");
      Require(i == 0 || (stride % 16 == 0 && stride < 1ULL << 40), "a stride is wrong");
      Require(boxDim[i] >= 1 && boxDim[i] <= 256 && elementStrides[i] == 1, "the box is wrong");
      last += (globalDim[i] - 1) * stride;
      line += " " + std::to_string(boxDim[i]) + "/" + std::to_string(globalDim[i]) + "*" +
              std::to_string(stride);
    }
    Resolve(address, last + size);
    Trace(line);
    *tensorMap = {};
    std::memcpy(tensorMap, &address, sizeof address);
  });
}

}  // namespace gpubench::fake
