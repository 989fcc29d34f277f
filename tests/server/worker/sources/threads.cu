// Each thread that finds all as CUDA defines it counts itself.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>

#include <cassert>

namespace cg = cooperative_groups;
constexpr unsigned kAll = 0xffffffff;

extern "C" __global__ void __launch_bounds__(64, 2) indices(int* count) {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  assert(__shfl_xor_sync(kAll, thread, 1) == (thread ^ 1));
  atomicAdd(count, block * blockDim.x * blockDim.y * blockDim.z + thread);
}

static __global__ void barriers(int* count) {
  static __shared__ int first[1024];
  __shared__ __align__(16) volatile int second[1024], third;
  const int i = threadIdx.x;
  // Threads that have returned count as arrived.
  if (i >= 1000) return;
  first[i] = i + blockIdx.x;
  if (i == 999) third = 7;
  __syncthreads();
  second[i] = first[999 - i];
  assert(__syncthreads_count(i % 4 == 0) == 250);
  assert(second[999 - i] == i + blockIdx.x && third == 7);
  assert(__syncthreads_and(i < 1000) && !__syncthreads_and(i != 5));
  assert(__syncthreads_or(i == 5) && !__syncthreads_or(0));
  atomicAdd(count, 1);
}

namespace outer {
extern __shared__ unsigned char bytes[];

template <typename T>
__global__ void dynamic(int* count) {
  extern __shared__ __align__(16) T rows[][2];
  rows[threadIdx.x][1] = threadIdx.x;
  __syncthreads();
  assert(reinterpret_cast<T*>(bytes)[2 * (63 - threadIdx.x) + 1] == 63 - threadIdx.x);
  atomicAdd(count, 1);
}
}  // namespace outer

__global__ void warps(int* count) {
  const int lane = threadIdx.x % warpSize;
  assert(__shfl_sync(kAll, lane * 0.5, 35) == 1.5);
  assert(__shfl_sync(kAll, lane, 9, 8) == lane / 8 * 8 + 1);
  assert(__shfl_up_sync(kAll, lane, 3, 16) == (lane % 16 < 3 ? lane : lane - 3));
  assert(__shfl_down_sync(kAll, lane, 3) == (lane > 28 ? lane : lane + 3));
  assert(__shfl_xor_sync(kAll, lane, 16, 16) == lane % 16);
  assert(__ballot_sync(kAll, lane % 2) == 0xaaaaaaaa);
  assert(__any_sync(kAll, lane == 31) && !__all_sync(kAll, lane != 31));
  assert(__match_any_sync(kAll, lane / 8) == 0xffU << lane / 8 * 8);
  assert(__reduce_add_sync(kAll, lane) == 496 && __reduce_min_sync(kAll, -lane) == -31);
  if (lane < 4) {
    assert(__activemask() == 0xf);
    assert(__reduce_or_sync(0xf, 16U << lane) == 0xf0);
  } else {
    assert(__shfl_sync(~0xfU, lane, 4) == 4);
  }
  __syncwarp();
  if (lane >= 8) return;
  assert(__ballot_sync(kAll, 1) == 0xff);
  atomicAdd(count, 4);
}

__global__ void groups(int* count) {
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
  const int rank = tile.thread_rank();
  assert(rank == threadIdx.x % 8 && tile.meta_group_rank() == threadIdx.x / 8);
  assert(tile.meta_group_size() == 8 && block.size() == 64);
  assert(cg::this_grid().thread_rank() == blockIdx.x * 64 + threadIdx.x);
  assert(cg::reduce(tile, rank, cg::plus<int>()) == 28);
  assert(cg::reduce(tile, float(threadIdx.x), cg::greater<float>()) == (threadIdx.x | 7));
  assert(cg::exclusive_scan(tile, 2) == 2 * rank && tile.ballot(rank < 2) == 3);
  assert(tile.shfl(make_float4(0, 0, 0, rank), 5).w == 5);
  block.sync();
  if (rank % 2 == 1) assert(cg::coalesced_threads().size() == 16);
  cg::sync(block);
  atomicAdd(count, 1);
}

// The threads finish from last to first, and each block after the one before.
__global__ void spins(int* count) {
  const int turn = blockIdx.x * blockDim.x + blockDim.x - 1 - threadIdx.x;
  if (threadIdx.x % 3 == 0) {
    while (atomicAdd(count, 0) != turn) continue;
  } else {
    while (*static_cast<volatile int*>(count) != turn) {
      threadIdx.x % 3 == 1 ? __threadfence() : __nanosleep(20);
    }
  }
  atomicExch(count, turn + 1);
}

__noinline__ __device__ unsigned next(unsigned* counter) { return atomicInc(counter, 1); }

__global__ void intrinsics(int* count) {
  __shared__ alignas(16) unsigned word;
  __shared__ volatile half halves[2];
  halves[1] = __float2half(1.5f);
  const half narrow = halves[1];
  assert(__high2float(__half2half2(narrow) * __floats2half2_rn(1, 2)) == 3);
  word = 0;
  assert(next(&word) == 0 && next(&word) == 1 && atomicDec(&word, 9) == 0);
  assert(atomicCAS(&word, 1, 2) == 9 && atomicCAS(&word, 9, 2) == 9 && atomicMax(&word, 1) == 2);
  assert(__popc(0xf1) == 5 && __clz(0) == 32 && __ffs(8) == 4 && __brev(3) == 0xc0000000);
  assert(__byte_perm(0x33221100, 0x77665544, 0x7150) == 0x77115500);
  assert(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_r(2, 1, 1) == 0x80000001);
  assert(__umulhi(1U << 31, 6) == 3 && __mul24(-2, 0x1000003) == -6);
  assert(__dp4a(0x01ff0203, 0x02020202, 1) == 11);
  assert(__float2int_rn(2.5f) == 2 && __float2int_rd(-0.5f) == -1);
  assert(__float2int_rz(1e20f) == 0x7fffffff && __float2uint_rn(-3) == 0);
  assert(__float_as_uint(1) == 0x3f800000 && rsqrtf(4) == 0.5f && __saturatef(3) == 1);
  assert(min(-1, 1U) == 1 && max(NAN, 2.0f) == 2 && fabsf(__expf(1) - 2.71828f) < 1e-4f);
  static_assert(alignof(float4) == 16 && alignof(char4) == 4 && sizeof(float3) == 12);
  const long long start = clock64();
  while (clock64() == start) continue;
  *count = __ldg(count) + 1;
}
