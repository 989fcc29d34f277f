// Cooperative groups on the cpu device: the grid, the block, and groups within a warp.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

// The block, or some lanes of one warp.
class thread_group {
 public:
  // No lanes stands for the block.
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}

  unsigned num_threads() const {
    return lanes_ != 0 ? __popc(lanes_) : blockDim.x * blockDim.y * blockDim.z;
  }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const {
    return lanes_ != 0 ? __popc(lanes_ & ((1U << gpubench::cpu::Lane()) - 1))
                       : gpubench::cpu::ThreadRank();
  }
  void sync(GPUBENCH_SITE) const { lanes_ != 0 ? __syncwarp(lanes_) : __syncthreads(site); }

 protected:
  unsigned lanes_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(0) {}

  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

// Lanes of one warp, which are named by their ranks in the group.
class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

  unsigned meta_group_rank() const { return meta_rank_; }
  unsigned meta_group_size() const { return meta_size_; }

  template <typename T>
  T shfl(T value, unsigned rank) const {
    unsigned rest = lanes_;
    for (rank %= size(); rank > 0; --rank) rest &= rest - 1;
    for (unsigned at = 0; at < sizeof value; at += 8) {
      unsigned long long piece = 0;
      char* const bytes = reinterpret_cast<char*>(&value) + at;
      const unsigned count = sizeof value - at < 8 ? sizeof value - at : 8;
      memcpy(&piece, bytes, count);
      piece = gpubench::cpu::Shuffle(lanes_, piece, __builtin_ctz(rest));
      memcpy(bytes, &piece, count);
    }
    return value;
  }
  template <typename T>
  T shfl_up(T value, unsigned delta) const {
    return From(value, thread_rank() - delta);
  }
  template <typename T>
  T shfl_down(T value, unsigned delta) const {
    return From(value, thread_rank() + delta);
  }
  template <typename T>
  T shfl_xor(T value, unsigned flip) const {
    return From(value, thread_rank() ^ flip);
  }

  int any(int vote) const { return __any_sync(lanes_, vote); }
  int all(int vote) const { return __all_sync(lanes_, vote); }
  unsigned ballot(int vote) const { return Ranks(__ballot_sync(lanes_, vote)); }
  template <typename T>
  unsigned match_any(T value) const {
    return Ranks(__match_any_sync(lanes_, value));
  }
  template <typename T>
  unsigned match_all(T value, int& same) const {
    return Ranks(__match_all_sync(lanes_, value, &same));
  }

 private:
  template <typename T>
  T From(T value, unsigned rank) const {
    return shfl(value, rank < size() ? rank : thread_rank());
  }

  unsigned Ranks(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rest = lanes_, bit = 1; rest != 0; rest &= rest - 1, bit *= 2) {
      if ((lanes & rest & -rest) != 0) ranks |= bit;
    }
    return ranks;
  }

  unsigned meta_rank_;
  unsigned meta_size_;
};

// `size` is a power of two, up to 32.
inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  return coalesced_group(~0U >> (32 - size) << (gpubench::cpu::Lane() & -size),
                         parent.thread_rank() / size, (parent.size() + size - 1) / size);
}

template <unsigned kSize, typename Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(kSize <= 32, "'block_tile_memory' is not declared: tiles beyond a warp need a GPU");
  static_assert((kSize & (kSize - 1)) == 0, "a tile's size is a power of two");

 public:
  explicit thread_block_tile(const coalesced_group& lanes) : coalesced_group(lanes) {}
  template <typename Other>
  thread_block_tile(const thread_block_tile<kSize, Other>& other) : coalesced_group(other) {}

  static constexpr unsigned num_threads() { return kSize; }
  static constexpr unsigned size() { return kSize; }
};

template <unsigned kSize, typename Parent>
thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<kSize, Parent>(tiled_partition(parent, kSize));
}

struct grid_group {
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static unsigned long long num_threads() { return num_blocks() * thread_block().size(); }
  static unsigned long long size() { return num_threads(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block().size() + thread_block().thread_rank();
  }
  static void sync(gpubench::cpu::Site = {}) { gpubench::needs_gpu::a_barrier_across_blocks(); }
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(thread_block()); }
inline coalesced_group coalesced_threads(GPUBENCH_SITE) {
  return coalesced_group(__activemask(site));
}

template <typename Group>
void sync(const Group& group, GPUBENCH_SITE) {
  group.sync(site);
}

}  // namespace cooperative_groups
