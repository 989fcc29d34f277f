// The matrix instruction of sm_90a. Four warps, a warpgroup, issue it together for one step of 64
// rows, and it runs on while they do other things. Warp w gets rows 16w to 16w + 15.
#pragma once

#include "tensor_cores/ptx/mma.cuh"

#ifdef GPUBENCH_CPU
#include "tensor_cores/models/wgmma.cuh"
#else

// Orders this thread's writes to shared memory before the reads of wgmma and TMA.
__device__ inline void fence_async_reads() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Comes between any other access to a register and a wgmma that uses it.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all groups of wgmma but the last kPending.
template <int kPending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Keeps the compiler from moving a register's accesses across a fence or a wait.
__device__ inline void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
__device__ inline void pin(unsigned& value) { asm volatile("" : "+r"(value)::"memory"); }

// An instruction spells out each register of its sums. The number in these names is its columns.
#define SUMS_8(j) "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
#define SUMS_32(j) SUMS_8(j), SUMS_8(j + 1), SUMS_8(j + 2), SUMS_8(j + 3)
#define SUMS_64(j) SUMS_32(j), SUMS_32(j + 4)
#define SUMS_128(j) SUMS_64(j), SUMS_64(j + 8)
#define SUMS_256(j) SUMS_128(j), SUMS_128(j + 16)
#define NAMES_64                                          \
  "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15" \
  ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES_128                                                    \
  NAMES_64                                                           \
  ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
  ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define NAMES_256                                                                \
  NAMES_128                                                                      \
  ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"             \
  ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"             \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"

// `flag` and `operands` are the text of the inputs that follow, whose numbers depend on `cols`.
#define WGMMA(cols, k, type, flag, operands, ...)                                                  \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, " flag                                          \
               ", 0;\n"                                                                            \
               "wgmma.mma_async.sync.aligned.m64n" #cols k ".f32." type "." type " {" NAMES_##cols \
               "}, " operands "; }"                                                                \
               : SUMS_##cols(0)                                                                    \
               : "r"(int(add)), __VA_ARGS__)

// sums = a b, plus sums if `add`. A and B are the Operands that the descriptors point into.
template <typename A, typename B, int kTiles>
__device__ void wgmma(float (&sums)[kTiles][4], unsigned long long a, unsigned long long b,
                      bool add = true) {
  using T = typename B::Element;
#define OF_TYPE(cols, flag, factors, transposes)                                         \
  if constexpr (sizeof(T) == 4) {                                                        \
    WGMMA(cols, "k8", "tf32", flag, factors ", add, 1, 1", "l"(a), "l"(b));              \
  } else if constexpr (kIsHalf<T>) {                                                     \
    WGMMA(cols, "k16", "f16", flag, factors ", add, 1, 1, " transposes, "l"(a), "l"(b),  \
          "n"(int(A::kTransposed)), "n"(int(B::kTransposed)));                           \
  } else {                                                                               \
    WGMMA(cols, "k16", "bf16", flag, factors ", add, 1, 1, " transposes, "l"(a), "l"(b), \
          "n"(int(A::kTransposed)), "n"(int(B::kTransposed)));                           \
  }
  static_assert(kTiles == 16 || kTiles == 32, "use 128 or 256 columns");
  if constexpr (kTiles == 16) {
    OF_TYPE(128, "%64", "%65, %66", "%67, %68")
  } else {
    OF_TYPE(256, "%128", "%129, %130", "%131, %132")
  }
#undef OF_TYPE
}

// The same for bf16, with a in registers as mma.sync takes it. They are in use until the wait.
template <typename B, int kTiles>
__device__ void wgmma(float (&sums)[kTiles][4], const unsigned (&a)[4], unsigned long long b,
                      bool add = true) {
#define OF_WIDTH(cols, flag, operands)                                                           \
  WGMMA(cols, "k16", "bf16", flag, operands, "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), \
        "n"(int(B::kTransposed)))
  static_assert(sizeof(typename B::Element) == 2 && !kIsHalf<typename B::Element>, "use bf16");
  static_assert(kTiles == 8 || kTiles == 16 || kTiles == 32, "use 64, 128 or 256 columns");
  if constexpr (kTiles == 8) {
    OF_WIDTH(64, "%32", "{%33,%34,%35,%36}, %37, add, 1, 1, %38");
  } else if constexpr (kTiles == 16) {
    OF_WIDTH(128, "%64", "{%65,%66,%67,%68}, %69, add, 1, 1, %70");
  } else {
    OF_WIDTH(256, "%128", "{%129,%130,%131,%132}, %133, add, 1, 1, %134");
  }
#undef OF_WIDTH
}

#endif

template <typename T, int kCount>
__device__ void pin(T (&values)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) pin(values[i]);
}

// This thread's warpgroup. The shuffle shows the compiler that a warp agrees on it, so that
// descriptors stay in uniform registers.
__device__ inline int warpgroup() { return __shfl_sync(0xffffffff, threadIdx.x / 128, 0); }
