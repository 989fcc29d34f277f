// Fixed-bit-width encoding on one core. The encoding is the minimum, one byte for the width of the
// largest remainder (at least 1), and then each remainder in that many bits, least significant
// first. The streaming versions spend a few shifts on a value, and move 32 bits at a time.
#include <bit>
#include <cstdint>

namespace {

// Finds the minimum, the width and the size in bytes of the whole encoding.
template <typename T>
void write_header(const T* x, T* minimum, uint8_t* width, int64_t* size, int64_t n) {
  T least = x[0];
  T most = x[0];
  for (int64_t i = 1; i < n; ++i) {
    least = x[i] < least ? x[i] : least;
    most = x[i] > most ? x[i] : most;
  }
  *minimum = least;
  *width = std::bit_width((most - least) | 1);
  *size = sizeof(T) + 1 + (n * *width + 7) / 8;
}

class BitWriter {
 public:
  explicit BitWriter(uint32_t* words) : next_(words) {}

  // `bits` has nothing above its lowest `count`, which is at most 32.
  void write(uint32_t bits, int count) {
    pending_ |= uint64_t{bits} << filled_;
    filled_ += count;
    if (filled_ < 32) return;
    *next_++ = static_cast<uint32_t>(pending_);
    pending_ >>= 32;
    filled_ -= 32;
  }

  void finish() {
    if (filled_ > 0) *next_ = static_cast<uint32_t>(pending_);
  }

 private:
  uint32_t* next_;
  uint64_t pending_ = 0;
  int filled_ = 0;
};

// Touches no word before it needs one of its bits.
class BitReader {
 public:
  explicit BitReader(const uint32_t* words) : next_(words) {}

  // `count` is at most 32.
  uint64_t read(int count) {
    if (filled_ < count) {
      pending_ |= uint64_t{*next_++} << filled_;
      filled_ += 32;
    }
    const uint64_t bits = pending_ & ((uint64_t{1} << count) - 1);
    pending_ >>= count;
    filled_ -= count;
    return bits;
  }

 private:
  const uint32_t* next_;
  uint64_t pending_ = 0;
  int filled_ = 0;
};

}  // namespace

// The definition: one bit at a time.
template <typename T>
void pack_bitwise(const T* x, uint32_t* words, T* minimum, uint8_t* width, int64_t* size,
                  int64_t n) {
  write_header(x, minimum, width, size, n);
  uint64_t at = 0;
  for (int64_t i = 0; i < n; ++i) {
    for (int bit = 0; bit < *width; ++bit, ++at) {
      if (at % 32 == 0) words[at / 32] = 0;
      words[at / 32] |= ((x[i] - *minimum) >> bit & 1) << at % 32;
    }
  }
}

template <typename T>
void unpack_bitwise(const uint32_t* words, T* y, T minimum, int width, int64_t n) {
  uint64_t at = 0;
  for (int64_t i = 0; i < n; ++i) {
    T remainder = 0;
    for (int bit = 0; bit < width; ++bit, ++at)
      remainder |= T{words[at / 32] >> at % 32 & 1} << bit;
    y[i] = minimum + remainder;
  }
}

template <typename T>
void pack_streaming(const T* x, uint32_t* words, T* minimum, uint8_t* width, int64_t* size,
                    int64_t n) {
  write_header(x, minimum, width, size, n);
  const T least = *minimum;
  const int bits = *width;
  BitWriter writer(words);
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t remainder = x[i] - least;
    writer.write(static_cast<uint32_t>(remainder), bits < 32 ? bits : 32);
    if (sizeof(T) > 4 && bits > 32) writer.write(remainder >> 32, bits - 32);
  }
  writer.finish();
}

template <typename T>
void unpack_streaming(const uint32_t* words, T* y, T minimum, int width, int64_t n) {
  BitReader reader(words);
  for (int64_t i = 0; i < n; ++i) {
    uint64_t remainder = reader.read(width < 32 ? width : 32);
    if (sizeof(T) > 4 && width > 32) remainder |= reader.read(width - 32) << 32;
    y[i] = minimum + static_cast<T>(remainder);
  }
}
