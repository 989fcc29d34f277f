// Tabulates the narrow float types, with whichever headers it is given.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstring>
#include <initializer_list>

#if defined(WITH_TOOLKIT) != defined(__CUDA_FP16_H__)
#error The wrong headers were found.
#endif

namespace {

// NaNs differ in their bits, which mean nothing.
template <typename T>
unsigned BitsOf(T value) {
  unsigned bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return std::isnan(static_cast<float>(value)) ? ~0U : bits;
}

template <typename T>
T FromBits(unsigned bits) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <typename T>
unsigned* Arithmetic(unsigned bits, unsigned* out) {
  const T a = FromBits<T>(bits);
  const T b = FromBits<T>(bits * 40503 >> 3);
  *out++ = BitsOf(static_cast<float>(a));
  for (const T result : {a + b, a - b, a * b, __hmax(a, b), __hneg(a)}) *out++ = BitsOf(result);
  *out++ = (a < b) + 2 * (a != b) + 4 * __hne(a, b) + 8 * __hge(a, b);
  return out;
}

}  // namespace

// Writes 40 words for each of 65536 patterns.
void tabulate(unsigned* out) {
  for (unsigned bits = 0; bits < 65536; ++bits) {
    out = Arithmetic<__nv_bfloat16>(bits, Arithmetic<__half>(bits, out));
    // A tie of each format, and something between.
    for (const unsigned low : {0x1000U, 0x8000U, bits % 2 * (bits * 25173 & 0xffff)}) {
      const auto x = FromBits<float>(bits << 16 | low);
      for (const __half h : {__float2half(x), __float2half_rz(x), __float2half_rd(x)})
        *out++ = BitsOf(h);
      *out++ = BitsOf(__float2bfloat16(x));
      *out++ = BitsOf(__float2bfloat16_ru(x));
      *out++ = BitsOf(__nv_fp8_e4m3(x));
      *out++ = BitsOf(__nv_fp8_e5m2(x));
      *out++ = BitsOf(FromBits<__nv_fp8_e4m3>(__nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3)));
    }
    *out++ = BitsOf(static_cast<float>(FromBits<__nv_fp8_e4m3>(bits)));
    *out++ = BitsOf(static_cast<float>(FromBits<__nv_fp8_e5m2>(bits)));
  }
}
