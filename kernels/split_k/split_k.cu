// c = a b with so few tiles that most multiprocessors would idle. At m = n = 128 each byte is read
// once and serves 64 operations, so memory is the limit, if enough blocks read. Blocks along y
// share out K, and the variants differ in how their sums meet, which costs 64 KiB a block through
// L2. Partial sums are float: in f16 each would add a rounding. At m = n = 1024 the limit is L2,
// from which a tile of this size asks 64 bytes a cycle; `gemm` has the wider tiles for that.
#include "common/pack.cuh"
#include "split_k/add_parts.cuh"
#include "tensor_cores/copy_pipeline.cuh"
#include "tensor_cores/wgmma_engine.cuh"

constexpr int kTile = 128;

// Without tensor maps there is no launcher to compile, and wgmma serves wherever it exists.
template <Major kA, Major kB>
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
using Engine = WgmmaEngine<Operand<__half, kTile, kA>, Operand<__half, kTile, kB>>;
#else
using Engine = MmaEngine<Operand<__half, kTile, kA>, Operand<__half, kTile, kB>>;
#endif

__device__ inline Work own_tile(int m, int n) {
  Work work = {};
  DenseTiles<kTile, kTile>{m, n}.find(blockIdx.x, work);
  return work;
}

// The block's tile, summed over one share of K.
template <typename Out, Major kA, Major kB, int kStages>
__device__ auto partial_sums(const __half* a, const __half* b, int m, int n, int k, int part) {
  let_next_launch_start();
  CopyPipeline<Engine<kA, kB>, kStages> pipeline;
  pipeline.multiply({a, m, k}, {b, n, k}, own_tile(m, n), part, gridDim.y);
  return pipeline.template results<Out>();
}

__device__ inline void add_atomically(float* to, float4 sums) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float4*>(to), sums);
#else
  atomicAdd(to, sums.x);
  atomicAdd(to + 1, sums.y);
  atomicAdd(to + 2, sums.z);
  atomicAdd(to + 3, sums.w);
#endif
}

template <typename T>
__global__ void clear(T* values, int count) {
  if (grid_thread() < count) values[grid_thread()] = 0;
}

// One block a tile, which walks all of K.
template <Major kA, Major kB, int kStages>
__global__ void __launch_bounds__(kEngineThreads)
    split_k_unsplit(const __half* a, const __half* b, __half* c, int m, int n, int k) {
  partial_sums<__half, kA, kB, kStages>(a, b, m, n, k, 0).store(c, n, own_tile(m, n));
}

// Every block adds to one cleared matrix. The order varies, and with it the result's last bits.
template <Major kA, Major kB, int kStages>
__global__ void __launch_bounds__(kEngineThreads)
    split_k_atomic(const __half* a, const __half* b, float* total, int m, int n, int k) {
  partial_sums<float, kA, kB, kStages>(a, b, m, n, k, blockIdx.y)
      .drain(n, own_tile(m, n),
             [&](long long at, float4 sums) { add_atomically(total + at, sums); });
}

// Every share has a matrix of its own, for add_parts.
template <Major kA, Major kB, int kStages>
__global__ void __launch_bounds__(kEngineThreads)
    split_k_parts(const __half* a, const __half* b, float* parts, int m, int n, int k) {
  partial_sums<float, kA, kB, kStages>(a, b, m, n, k, blockIdx.y)
      .store(parts + 1LL * blockIdx.y * m * n, n, own_tile(m, n));
}

// A tile's blocks multiply together and then add in turn, so the result is always the same.
// `counters` starts cleared, with two for each tile.
template <Major kA, Major kB, int kStages>
__global__ void __launch_bounds__(kEngineThreads)
    split_k_serial(const __half* a, const __half* b, __half* __restrict__ c,
                   float* __restrict__ total, int* counters, int m, int n, int k) {
  int* started = counters + 2 * blockIdx.x;
  int* added = started + 1;
  // Shares go out in the order that blocks start, so none waits for one that has no room to run.
  int& ticket = shared_at<int>(shared_base());
  if (threadIdx.x == 0) ticket = atomicAdd(started, 1);
  __syncthreads();
  const int part = ticket;
  __syncthreads();

  const auto own = partial_sums<float, kA, kB, kStages>(a, b, m, n, k, part);
  if (threadIdx.x == 0) {
    while (atomicAdd(added, 0) != part) __nanosleep(20);
    __threadfence();
  }
  __syncthreads();

  const Work work = own_tile(m, n);
  if (part + 1 == gridDim.y) {
    own.drain(n, work, [&](long long at, float4 sums) {
      const float4 before = part == 0 ? float4{} : __ldcg(reinterpret_cast<float4*>(total + at));
      *reinterpret_cast<uint2*>(c + at) = {
          round_pair<__half>(before.x + sums.x, before.y + sums.y),
          round_pair<__half>(before.z + sums.z, before.w + sums.w)};
    });
    return;
  }
  if (part == 0) {
    own.store(total, n, work);
  } else {
    // Nobody else adds now. An atomic just saves the round trip of a load.
    own.drain(n, work, [&](long long at, float4 sums) { add_atomically(total + at, sums); });
  }
  // The barrier alone would show the sums only to this block, and the next runs elsewhere.
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(added, part + 1);
}
