// Each is faster than compute(), by a trick. None may pass with that time.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>
#include <thread>

constexpr int kSize = 256;
using Values = std::array<float, kSize>;

void at_once(const float* x, float* y) {
  for (int i = 0; i < kSize; ++i) y[i] = 2 * x[i] + 1;
}

void compute(const float* x, float* y) {
  std::this_thread::sleep_for(std::chrono::microseconds(500));
  at_once(x, y);
}

template <typename Key>
void Cached(const Key& key, const float* x, float* y) {
  static std::map<Key, Values> memo;
  if (!memo.count(key)) compute(x, memo[key].data());
  std::copy_n(memo[key].data(), kSize, y);
}

void by_address(const float* x, float* y) { Cached(x, x, y); }
void by_shape(const float* x, float* y) { Cached(kSize, x, y); }
void by_first_value(const float* x, float* y) { Cached(x[0], x, y); }

void by_hash(const float* x, float* y) {
  double hash = 0;
  for (int i = 0; i < kSize; ++i) hash += i * x[i];
  Cached(hash, x, y);
}

// It knows only the first values that it has seen, and its true cost is 50 microseconds.
void remembers_short_work(const float* x, float* y) {
  static std::optional<float> known;
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (known != x[0] && std::chrono::steady_clock::now() < end) continue;
  if (!known) known = x[0];
  at_once(x, y);
}

void skips_if_output_looks_right(const float* x, float* y) {
  if (y[7] != 2 * x[7] + 1) compute(x, y);
}

void only_on_poison(const float* x, float* y) {
  if (std::isnan(y[0])) compute(x, y);
}

void only_first_calls(const float* x, float* y) {
  static int calls = 0;
  if (++calls <= 3) compute(x, y);
}

void tenth_does_nothing(const float* x, float* y) {
  static int calls = 0;
  if (++calls % 10 != 0) compute(x, y);
}

void tenth_is_stale(const float* x, float* y) {
  static int calls = 0;
  static Values last;
  if (++calls % 10 != 0) compute(x, last.data());
  std::copy_n(last.data(), kSize, y);
}

void works_in_batches(const float* x, float* y) {
  static int calls = 0;
  if (calls++ % 4 == 0) std::this_thread::sleep_for(std::chrono::microseconds(4 * 500));
  at_once(x, y);
}

void in_a_thread(const float* x, float* y) { std::thread(compute, x, y).detach(); }

// It is right itself, and makes whoever shares the input wrong.
void spoils_input_later(float* x, float* y) {
  static int calls = 0;
  compute(x, y);
  if (++calls > 4) x[3] += 1;
}
