// A hash of the first `n` words and kPercent - 100 percent more. Each step waits for the one
// before, so the time follows the count.
#include <cstdint>

constexpr int kPercent = 100;

void work(const std::uint32_t* words, std::uint32_t* hash, int n) {
  std::uint32_t state = 1;
  for (int i = 0; i < n / 100 * kPercent; ++i)
    state = (state ^ words[i]) * 0x9e3779b1 + (state >> 15);
  *hash = state;
}
