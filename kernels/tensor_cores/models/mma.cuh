// ptx/mma.cuh on the cpu device, from the PTX manual's description of each instruction. No model
// uses layout.cuh, so a kernel's index arithmetic is checked against the manual's. Whatever is
// asynchronous lands as late as it may, so that a missing wait gives a wrong result.
#pragma once

#include <cassert>
#include <cstring>

namespace model {

// A cluster runs as one block, in which threadIdx.y is the rank.
constexpr int kRanks = 2;
constexpr int kWarps = kRanks * 12;
// As on sm_90, the first kilobyte is the system's.
constexpr unsigned kSharedBase = 1024;

inline int thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
inline int lane() { return threadIdx.x % 32; }

inline unsigned char* memory(unsigned address, unsigned rank = threadIdx.y) {
  extern __shared__ unsigned char of_first[];
  alignas(1024) static unsigned char of_second[232448];
  assert(address - kSharedBase < sizeof of_second);
  return (rank == 0 ? of_first : of_second) + (address - kSharedBase);
}

// A thread's operations that have started, in the groups that it has committed.
template <typename Operation, unsigned kCapacity>
class Pending {
 public:
  static Pending& own() {
    static Pending all[kWarps * 32];
    return all[thread()];
  }

  void start(const Operation& operation) {
    assert(started_ - finished_ < kCapacity);
    groups_[started_ % kCapacity] = committed_;
    operations_[started_++ % kCapacity] = operation;
  }
  void commit() { ++committed_; }
  void wait(unsigned spared) {
    while (finished_ != started_ && committed_ - groups_[finished_ % kCapacity] > spared) {
      operations_[finished_++ % kCapacity].finish();
    }
  }

 private:
  Operation operations_[kCapacity];
  unsigned groups_[kCapacity];
  unsigned started_, finished_, committed_;
};

struct Copy {
  uint4* to;
  uint4 value;

  void finish() const { *to = value; }
};
using Copies = Pending<Copy, 64>;

// The elements of K in one instruction.
template <typename T>
constexpr int kDepth = 32 / sizeof(T);

template <typename T>
float element(const void* bytes, int index) {
  unsigned bits = 0;
  memcpy(&bits, static_cast<const T*>(bytes) + index, sizeof(T));
  if (kIsHalf<T>) return __ushort_as_half(bits);
  return __uint_as_float(sizeof(T) == 4 ? bits & 0xffffe000 : bits << 16);
}

using Line = float[16];

// Spreads a register over a line of a factor: four lanes hold each half of the line.
template <typename T>
void spread(Line& line, int half, unsigned word) {
  constexpr int kEach = 4 / sizeof(T);
  for (int i = 0; i < kEach; ++i) line[(4 * half + lane() % 4) * kEach + i] = element<T>(&word, i);
}

// The 16 rows of a that the warp holds. They stay until the warp has met once more.
template <typename T>
const Line* gather_rows(const unsigned (&a)[4]) {
  static Line rows[kWarps][16];
  Line* own = rows[thread() / 32];
  for (int i = 0; i < 4; ++i) spread<T>(own[lane() / 4 + 8 * (i % 2)], i / 2, a[i]);
  __syncwarp();
  return own;
}

// Tensor cores truncate the sum, which over a long K costs more than rounding would.
template <typename T>
float add_products(float sum, const Line& a, const Line& b) {
  double exact = sum;
  for (int k = 0; k < kDepth<T>; ++k) exact += double(a[k]) * b[k];
  return __longlong_as_double(__double_as_longlong(exact) & -(1LL << 29));
}

}  // namespace model

inline unsigned shared_base() { return model::kSharedBase; }

template <typename T>
T& shared_at(unsigned address) {
  return *reinterpret_cast<T*>(model::memory(address));
}

// Until the wait, the place holds NaN.
inline void copy_async(unsigned to, const void* from, bool inside) {
  shared_at<uint4>(to) = {~0U, ~0U, ~0U, ~0U};
  model::Copies::own().start(
      {&shared_at<uint4>(to), inside ? *static_cast<const uint4*>(from) : uint4{}});
}

inline void copy_commit() { model::Copies::own().commit(); }

template <int kPending>
void copy_wait() {
  model::Copies::own().wait(kPending);
}

// Lane l gets elements 2 (l % 4) and the next, of row l / 4 or, transposed, of that column.
template <bool kTransposed>
void load_matrices(unsigned (&to)[4], unsigned row) {
  static unsigned short rows[model::kWarps][4][8][8];
  auto& matrices = rows[model::thread() / 32];
  const int lane = model::lane();
  assert(row % 16 == 0);
  memcpy(matrices[lane / 8][lane % 8], model::memory(row), 16);
  __syncwarp();
  for (int i = 0; i < 4; ++i) {
    const auto at = [&](int along) -> unsigned {
      return kTransposed ? matrices[i][along][lane / 4] : matrices[i][lane / 4][along];
    };
    to[i] = at(lane % 4 * 2) | at(lane % 4 * 2 + 1) << 16;
  }
  __syncwarp();
}

template <typename T>
[[gnu::noinline]] void mma(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  static model::Line all_cols[model::kWarps][8];
  model::Line* cols = all_cols[model::thread() / 32];
  const int lane = model::lane();
  model::spread<T>(cols[lane / 4], 0, b0);
  model::spread<T>(cols[lane / 4], 1, b1);
  const model::Line* rows = model::gather_rows<T>(a);
  for (int i = 0; i < 4; ++i) {
    sums[i] =
        model::add_products<T>(sums[i], rows[lane / 4 + i / 2 * 8], cols[lane % 4 * 2 + i % 2]);
  }
  __syncwarp();
}

template <typename T>
unsigned round_pair(float first, float second) {
  const T pair[] = {T(first), T(second)};
  unsigned bits;
  __builtin_memcpy(&bits, pair, sizeof(bits));
  return bits;
}

inline float fast_exp2(float x) { return exp2f(x); }
