// ptx/tma.cuh, barrier.cuh and launch.cuh on the cpu device. A load lands at once, on top of
// whatever is still being read. A store reads its box only at the wait.
#pragma once

using TensorMap = Boxes;

namespace model {

// Calls visit(shared address, global pointer) for each 16 bytes of a box, with null outside.
template <typename Visit>
void visit_box(const Boxes& map, int col, int row, int matrix, unsigned box, Visit visit) {
  assert(box % 1024 == 0 && matrix < map.matrices);
  const long long row_bytes = 1LL * map.cols * map.element_bytes;
  char* data = static_cast<char*>(const_cast<void*>(map.data)) + matrix * row_bytes * map.rows;
  for (int at = 0; at < map.box_rows * 128; at += 16) {
    const long long y = row + at / 128;
    const long long x = 1LL * col * map.element_bytes + at % 128;
    const bool inside = y < map.rows && x < row_bytes;
    visit(swizzle(box + at), inside ? reinterpret_cast<uint4*>(data + y * row_bytes + x) : nullptr);
  }
}

struct Store {
  const Boxes* map;
  int col, row;
  unsigned from;

  void finish() const {
    visit_box(*map, col, row, 0, from, [](unsigned address, uint4* global) {
      if (global != nullptr) *global = shared_at<uint4>(address);
    });
  }
};
using Stores = Pending<Store, 8>;

struct alignas(8) Barrier {
  int bytes;
  unsigned char arrivals, missing, parity;

  static Barrier& at(unsigned address, unsigned rank = threadIdx.y) {
    return *reinterpret_cast<Barrier*>(memory(address, rank));
  }

  void count(int arrived, int more_bytes) {
    assert(missing >= arrived);
    missing -= arrived;
    bytes += more_bytes;
    if (missing != 0 || bytes != 0) return;
    missing = arrivals;
    parity ^= 1;
    // The cpu device takes threads for stuck if no atomic changes anything.
    static unsigned phases;
    atomicAdd(&phases, 1U);
  }
};

}  // namespace model

// These are cuTensorMapEncodeTiled's conditions.
inline TensorMap make_map(const Boxes& boxes) {
  assert(reinterpret_cast<unsigned long>(boxes.data) % 16 == 0);
  assert(boxes.cols * boxes.element_bytes % 16 == 0 && boxes.box_rows <= 256);
  return boxes;
}

template <unsigned kElementBytes>
void write_map(TensorMap& map, const Boxes& boxes) {
  assert(boxes.element_bytes == kElementBytes);
  map = make_map(boxes);
}

inline void acquire_map(const TensorMap&) {}
inline void prefetch_map(const TensorMap&) {}

template <auto kKernel, int kThreads, int kSharedBytes, int kCluster = 1>
class ClusterLaunch {
 public:
  explicit ClusterLaunch(cudaStream_t) {
    static_assert(kCluster <= model::kRanks && kSharedBytes <= 232448);
    cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes);
  }

  // So few that at a small shape, too, a block has several tiles.
  int resident() const { return 2; }

  template <typename... Arguments>
  void operator()(int clusters, const Arguments&... arguments) {
    kKernel<<<clusters, dim3(kThreads, kCluster), kSharedBytes>>>(arguments...);
  }
};

inline unsigned cluster_rank() { return threadIdx.y; }

template <int kCluster>
void publish_barriers() {
  __syncthreads();
}

inline void barrier_init(unsigned barrier, unsigned char arrivals) {
  model::Barrier::at(barrier) = {0, arrivals, arrivals, 0};
}

inline void barrier_arrive(unsigned barrier) { model::Barrier::at(barrier).count(1, 0); }

inline void barrier_arrive_at(unsigned barrier, unsigned rank) {
  model::Barrier::at(barrier, rank).count(1, 0);
}

inline void barrier_arrive_expecting(unsigned barrier, unsigned bytes) {
  model::Barrier::at(barrier).count(1, bytes);
}

// One lane polls for its warp, which takes far fewer switches between threads.
inline void barrier_wait(unsigned barrier, unsigned parity) {
  while (model::lane() == 0 && model::Barrier::at(barrier).parity == parity) __nanosleep(0);
  __syncwarp();
}

template <int kBlocks>
void tma_load(unsigned to, const TensorMap& map, int col, int row, int matrix, unsigned barrier) {
  for (unsigned block = 0; block < kBlocks; ++block) {
    const unsigned rank = kBlocks == 1 ? cluster_rank() : block;
    model::visit_box(map, col, row, matrix, to, [&](unsigned address, const uint4* global) {
      *reinterpret_cast<uint4*>(model::memory(address, rank)) = global ? *global : uint4{};
    });
    model::Barrier::at(barrier, rank).count(0, -128 * map.box_rows);
  }
}

inline void tma_store(const TensorMap& map, int col, int row, unsigned from) {
  model::Stores::own().start({&map, col, row, from});
}

inline void store_commit() { model::Stores::own().commit(); }

template <int kPending>
void store_wait() {
  model::Stores::own().wait(kPending);
}

inline void give_registers() {}
inline void take_registers() {}
