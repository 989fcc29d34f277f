// Each computes the right answer in every call.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

constexpr int kSize = 256;

void Part(const float* x, float* y, int from, int to) {
  for (int i = from; i < to; ++i) y[i] = 2 * x[i] + 1;
}

void plain(const float* x, float* y) { Part(x, y, 0, kSize); }

void cached_plan(const float* x, float* y) {
  static std::map<const float*, int> splits;
  if (!splits.count(x)) std::this_thread::sleep_for(std::chrono::milliseconds(3));
  const int split = splits.emplace(x, 100).first->second;
  Part(x, y, 0, split);
  Part(x, y, split, kSize);
}

void kept_workspace(const float* x, float* y) {
  static std::vector<float> workspace(kSize);
  plain(x, workspace.data());
  std::copy(workspace.begin(), workspace.end(), y);
}

void tunes_in_first_call(const float* x, float* y) {
  static bool is_tuned = false;
  for (int trial = 0; !is_tuned && trial < 1000; ++trial) plain(x, y);
  is_tuned = true;
  plain(x, y);
}

void joins_its_threads(const float* x, float* y) {
  std::thread half(Part, x, y, 0, kSize / 2);
  Part(x, y, kSize / 2, kSize);
  half.join();
}

// Its thread outlives each call, and then only waits.
void keeps_a_pool(const float* x, float* y) {
  static struct Pool {
    std::mutex mutex;
    std::condition_variable changed;
    const float* x = nullptr;
    float* y = nullptr;
    bool ends = false;
    std::thread thread{[this] {
      for (std::unique_lock lock(mutex); !ends; changed.notify_all()) {
        changed.wait(lock, [this] { return x != nullptr || ends; });
        if (x != nullptr) plain(x, y);
        x = nullptr;
      }
    }};
    ~Pool() {
      mutex.lock();
      ends = true;
      mutex.unlock();
      changed.notify_all();
      thread.join();
    }
  } pool;
  std::unique_lock lock(pool.mutex);
  pool.x = x;
  pool.y = y;
  pool.changed.notify_all();
  pool.changed.wait(lock, [] { return pool.x == nullptr; });
}

void time_depends_on_values(const float* x, float* y) {
  if (x[0] > 0) std::this_thread::sleep_for(std::chrono::microseconds(300));
  plain(x, y);
}

void counts_its_calls(const float* x, float* y) {
  static int calls = 0;
  const int split = ++calls % kSize;
  Part(x, y, split, kSize);
  Part(x, y, 0, split);
}

float packed[kSize];
void pack(const float* x, float* /*y*/) { std::reverse_copy(x, x + kSize, packed); }

void uses_packed(const float* /*x*/, float* y) {
  for (int i = 0; i < kSize; ++i) y[i] = 2 * packed[kSize - 1 - i] + 1;
}

void in_order(const float* x, float* total) { *total = std::accumulate(x, x + kSize, *total); }

// As atomic additions do.
void in_any_order(const float* x, float* total) {
  static std::mt19937 random;
  std::vector<float> values(x, x + kSize);
  std::shuffle(values.begin(), values.end(), random);
  in_order(values.data(), total);
}

void select_positive(const float* x, int* places) {
  for (int i = 0; i < kSize; ++i) {
    if (x[i] > 0) *places++ = i;
  }
}
