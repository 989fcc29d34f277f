// Attention on Hopper. A score takes 512 operations on the tensor cores and one exponential, which
// is 256 times as slow as one of them. So the softmax would add half to the time, unless it runs
// while the tensor cores do: during a warpgroup's own product with v, and during the other's turn.
#include "flash_attention/rows.cuh"
#include "tensor_cores/ptx/launch.cuh"
#include "tensor_cores/ring.cuh"

constexpr int kTile = 128;
using Queries = Operand<T, kTile, Major::kK, kHead>;
using Keys = Queries;
using Values = Operand<T, kHead, Major::kMN, kTile>;

// Makes the two warpgroups start their products alternately, so that one's softmax falls on the
// other's products.
class Turns {
 public:
  static constexpr int kBarrierBytes = 16;

  __device__ explicit Turns(unsigned barriers)
      : own_(barriers + 8 * (warpgroup() % 2)), parity_(warpgroup() == 0) {}

  __device__ void init() const {
    barrier_init(own_, 4);
    barrier_init(own_ ^ 8, 4);
  }
  __device__ void await() {
    barrier_wait(own_, parity_);
    parity_ ^= 1;
  }
  __device__ void pass() const {
    if (threadIdx.x % 32 == 0) barrier_arrive(own_ ^ 8);
  }

 private:
  unsigned own_;
  unsigned parity_;
};

// The block's shared memory, as one thread sees it.
struct Buffers {
  using Single = Ring<1, Queries::kBytes>;
  using Double = Ring<2, Keys::kBytes>;
  static constexpr int kStaging = Single::kBytes + 2 * Double::kBytes;
  static constexpr int kBarriers = kStaging + kTile / 16 * Rows::Staged::kBytes;
  static constexpr int kTurns = kBarriers + Single::kBarrierBytes + 2 * Double::kBarrierBytes;
  static constexpr int kBytes = kTurns + Turns::kBarrierBytes;

  unsigned base = shared_base();
  Single queries{base, base + kBarriers};
  Double keys{base + Single::kBytes, base + kBarriers + Single::kBarrierBytes};
  Double values{base + kStaging - Double::kBytes, base + kTurns - Double::kBarrierBytes};
  Turns turns{base + kTurns};
};

// One warpgroup's 64 queries.
struct Consumer {
  Rows rows;
  Outputs outputs = {};
  float scores[kTile / 8][4];
  unsigned weights[Values::kSteps][4];

  __device__ void start_scores(unsigned queries, int row, unsigned keys) {
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < Keys::kSteps; ++step) {
      wgmma<Queries, Keys>(scores, Queries::descriptor(queries, row, step),
                           Keys::descriptor(keys, 0, step), step > 0);
    }
    wgmma_commit();
  }

  __device__ void start_outputs(unsigned values) {
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < Values::kSteps; ++step) {
      wgmma<Values>(outputs, weights[step], Values::descriptor(values, 0, step));
    }
    wgmma_commit();
  }

  // Needs the last product with v to have ended.
  __device__ void prepare_outputs() {
    pin(outputs);
    rows.rescale(outputs);
#pragma unroll
    for (int step = 0; step < Values::kSteps; ++step) round_weights(weights[step], scores, step);
    pin(outputs);
    pin(weights);
  }
};

// A tile of queries.
struct Task {
  int head;
  int first_query;
  // Where its last tile of keys begins.
  int last_keys;
};

// Calls visit(task) for each of this block's. Under a causal mask a head's tiles go in pairs, one
// from each end, so that all blocks get the same number of keys.
template <typename Visit>
__device__ void for_each_task(int heads, int seq, bool causal, Visit visit) {
  const int tiles = cdiv(seq, kTile);
  const int in_head = causal ? cdiv(tiles, 2) : tiles;
  bool second = false;
#pragma unroll 1
  for (int index = blockIdx.x; index < heads * in_head;) {
    const int early = index % in_head;
    const int tile = second ? early : tiles - 1 - early;
    visit(Task{index / in_head, tile * kTile, (causal ? tile : tiles - 1) * kTile});
    second = causal && tile > early;
    if (!second) index += gridDim.x;
  }
}

// Keys go from the last tile to the first, since only the last needs a mask.
template <bool kTakeTurns>
__device__ void consume(Buffers& buffers, Task task, T* o, int seq, bool causal) {
  const int row = 64 * warpgroup();
  const int warp = threadIdx.x / 32;
  Consumer own;
  const unsigned queries = buffers.queries.take();
  own.start_scores(queries, row, buffers.keys.take());
  wgmma_wait<0>();
  pin(own.scores);
  buffers.keys.release();
  if (task.last_keys == 0) buffers.queries.release();
  mask(own.scores, task.first_query + 16 * warp, task.last_keys, seq, causal);
  own.rows.weigh(own.scores);
  own.prepare_outputs();
  // The scores are one tile ahead of the outputs.
  unsigned keys = task.last_keys > 0 ? buffers.keys.take() : 0;
#pragma unroll 1
  for (int key = task.last_keys; key > 0; key -= kTile) {
    if (kTakeTurns) buffers.turns.await();
    own.start_scores(queries, row, keys);
    own.start_outputs(buffers.values.take());
    if (kTakeTurns) buffers.turns.pass();
    wgmma_wait<1>();
    pin(own.scores);
    buffers.keys.release();
    if (key == kTile) buffers.queries.release();
    own.rows.weigh(own.scores);
    pin(own.scores);
    // Without this loop between them, ptxas moves the wait above the exponentials.
    if (key > kTile) keys = buffers.keys.take();
    wgmma_wait<0>();
    buffers.values.release();
    own.prepare_outputs();
  }
  own.start_outputs(buffers.values.take());
  wgmma_wait<0>();
  pin(own.outputs);
  buffers.values.release();
  own.rows.store(own.outputs, o + 1LL * task.head * seq * kHead, task.first_query + 16 * warp, seq,
                 buffers.base + Buffers::kStaging + warp * Rows::Staged::kBytes);
  __syncwarp();
}

// A block stays for task after task, so the next one's queries and keys arrive while it ends the
// last.
template <bool kTakeTurns>
__global__ void __launch_bounds__(kRingThreads, 1)
    attend(const __grid_constant__ TensorMap q, const __grid_constant__ TensorMap k,
           const __grid_constant__ TensorMap v, T* o, int heads, int seq, bool causal) {
  Buffers buffers;
  if (threadIdx.x == 0) {
    buffers.queries.init();
    buffers.keys.init();
    buffers.values.init();
    buffers.turns.init();
  }
  publish_barriers<1>();

  if (warpgroup() == kEngineThreads / 128) {
    give_registers();
    if (threadIdx.x != kEngineThreads) return;
    for_each_task(heads, seq, causal, [&](Task task) {
      buffers.keys.claim().load<Keys>(k, task.last_keys, 0, task.head);
      buffers.queries.claim().load<Queries>(q, task.first_query, 0, task.head);
#pragma unroll 1
      for (int key = task.last_keys; key >= 0; key -= kTile) {
        if (key > 0) buffers.keys.claim().load<Keys>(k, key - kTile, 0, task.head);
        buffers.values.claim().load<Values>(v, 0, key, task.head);
      }
    });
  } else {
    take_registers();
    for_each_task(heads, seq, causal,
                  [&](Task task) { consume<kTakeTurns>(buffers, task, o, seq, causal); });
  }
}

template <bool kTakeTurns>
void attention_wgmma(const T* q, const T* k, const T* v, T* o, int heads, int seq, bool causal,
                     cudaStream_t stream) {
  ClusterLaunch<attend<kTakeTurns>, kRingThreads, Buffers::kBytes> launch(stream);
  launch(min(heads * cdiv(seq, kTile), launch.resident()),
         make_map(boxes_of<Queries>({q, seq, kHead}, heads)),
         make_map(boxes_of<Keys>({k, seq, kHead}, heads)),
         make_map(boxes_of<Values>({v, kHead, seq}, heads)), o, heads, seq, causal);
}
