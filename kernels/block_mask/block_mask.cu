// The block-sparse mask of FlexAttention's create_block_mask. The seq x seq cells of each batch and
// head are cut into tiles of block x block, padded with false. For each line of tiles (a row, and
// then a column) the outputs list the partial tiles and the full ones, followed by zeros.
//
// With nothing but a predicate, every cell of a tile that is not partial has to be tried, so
// integer compares are the limit. In closed form the limit is writing 16 bytes for each tile.
#include "block_mask/masks.cuh"
#include "common/pack.cuh"

enum Kind : unsigned char { kEmpty, kPartial, kFull };
enum class Side { kRows, kColumns };

__device__ inline int count_blocks(int seq, int block) { return (seq - 1) / block + 1; }

// The real positions of a block, which leave out any padding.
__device__ inline masks::Span positions(int index, int seq, int block) {
  const int first = index * block;
  return {first, first + min(block, seq - first) - 1};
}

// Where a tile is, from its index in [batch][head][row][column].
struct Tile {
  __device__ Tile(long long index, int heads, int blocks) : line(index / blocks) {
    column = index - static_cast<long long>(line) * blocks;
    row = line % blocks;
    head = line / blocks % heads;
    batch = line / blocks / heads;
  }

  int line, batch, head, row, column;
};

// The outputs for one side.
struct Lists {
  int* counts;
  int* indices;
  int* full_counts;
  int* full_indices;
};

// The definition: one thread a tile, which counts its cells.
template <typename Mask>
__global__ void classify_every_cell(unsigned char* kinds, int lines, int heads, int seq, int block,
                                    int window, int prefix, int dilation, int doc_length) {
  const Mask mask{masks::Parameters{seq, window, prefix, dilation, doc_length}};
  const int blocks = count_blocks(seq, block);
  const Tile tile(grid_thread(), heads, blocks);
  if (tile.line >= lines) return;
  long long allowed = 0;
  for (int q = tile.row * block; q < (tile.row + 1) * block; ++q) {
    for (int k = tile.column * block; k < (tile.column + 1) * block; ++k) {
      allowed += q < seq && k < seq && mask.allows(tile.batch, tile.head, q, k);
    }
  }
  kinds[grid_thread()] = allowed == 0 ? kEmpty : allowed < 1LL * block * block ? kPartial : kFull;
}

// The rest of the definition: one thread a line.
template <Side kSide>
__global__ void list_kinds(const unsigned char* kinds, int* counts, int* indices, int* full_counts,
                           int* full_indices, int lines, int blocks) {
  const long long line = grid_thread();
  if (line >= lines) return;
  const long long own = line % blocks;
  kinds += (line - own) * blocks;
  indices += line * blocks;
  full_indices += line * blocks;
  int partial = 0;
  int full = 0;
  for (long long i = 0; i < blocks; ++i) {
    const int kind = kinds[kSide == Side::kRows ? own * blocks + i : i * blocks + own];
    indices[i] = full_indices[i] = 0;
    if (kind == kPartial) indices[partial++] = i;
    if (kind == kFull) full_indices[full++] = i;
  }
  counts[line] = partial;
  full_counts[line] = full;
}

// Whether every cell of a tile is kValue. The warp takes 32 x 64 cells at a time, and stops at the
// first such patch that disagrees. Each lane has 8 x 8 of them, so whatever the mask computes from
// one position alone serves eight cells or more. A position past the tile's end repeats the last
// one, which spares each cell a bounds check.
template <bool kValue, typename Mask>
__device__ bool is_uniform(const Mask& mask, const Tile& tile, masks::Span queries,
                           masks::Span keys) {
  constexpr int kEach = 8;
  const int lane = threadIdx.x % 32;
  for (int left = keys.first; left <= keys.last; left += 8 * kEach) {
    for (int top = queries.first; top <= queries.last; top += 4 * kEach) {
      bool uniform = true;
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        const int q = min(top + lane / 8 * kEach + i, queries.last);
#pragma unroll
        for (int j = 0; j < kEach; ++j) {
          const int k = min(left + lane % 8 * kEach + j, keys.last);
          uniform &= mask.allows(tile.batch, tile.head, q, k) == kValue;
        }
      }
      if (!__all_sync(0xffffffff, uniform)) return false;
    }
  }
  return true;
}

// One warp a tile, for any predicate. The first cell tells which kind the tile has unless it is
// partial. The kinds are left in the two outputs that list_in_place() then turns into lists, so
// there is no other memory.
template <typename Mask>
__global__ void __launch_bounds__(128)
    classify_tiled(int* __restrict__ by_row, int* __restrict__ by_column, int lines, int heads,
                   int seq, int block, int window, int prefix, int dilation, int doc_length) {
  const Mask mask{masks::Parameters{seq, window, prefix, dilation, doc_length}};
  const int blocks = count_blocks(seq, block);
  const long long index = grid_thread() / 32;
  const Tile tile(index, heads, blocks);
  if (tile.line >= lines) return;
  const masks::Span queries = positions(tile.row, seq, block);
  const masks::Span keys = positions(tile.column, seq, block);
  const bool padded = seq - max(queries.first, keys.first) < block;

  Kind kind = kPartial;
  if (!mask.allows(tile.batch, tile.head, queries.first, keys.first)) {
    if (is_uniform<false>(mask, tile, queries, keys)) kind = kEmpty;
  } else if (!padded && is_uniform<true>(mask, tile, queries, keys)) {
    kind = kFull;
  }
  if (threadIdx.x % 32 != 0) return;
  by_row[index] = kind;
  by_column[static_cast<long long>(tile.line - tile.row + tile.column) * blocks + tile.row] = kind;
}

// One warp a line, and one side for each blockIdx.y. A list never overtakes the kinds that are yet
// to be read.
__global__ void __launch_bounds__(128)
    list_in_place(int* kv_counts, int* kv_indices, int* full_kv_counts, int* full_kv_indices,
                  int* q_counts, int* q_indices, int* full_q_counts, int* full_q_indices, int lines,
                  int blocks) {
  const long long line = grid_thread() / 32;
  if (line >= lines) return;
  const Lists lists = blockIdx.y == 0
                          ? Lists{kv_counts, kv_indices, full_kv_counts, full_kv_indices}
                          : Lists{q_counts, q_indices, full_q_counts, full_q_indices};
  int* indices = lists.indices + line * blocks;
  int* full_indices = lists.full_indices + line * blocks;
  const int lane = threadIdx.x % 32;
  const unsigned earlier_lanes = (1U << lane) - 1;

  int partial = 0;
  int full = 0;
  for (int i = lane; i - lane < blocks; i += 32) {
    const int kind = i < blocks ? indices[i] : int{kEmpty};
    const unsigned partial_lanes = __ballot_sync(0xffffffff, kind == kPartial);
    const unsigned full_lanes = __ballot_sync(0xffffffff, kind == kFull);
    // A vote does not order memory.
    __syncwarp();
    if (kind == kPartial) indices[partial + __popc(partial_lanes & earlier_lanes)] = i;
    if (kind == kFull) full_indices[full + __popc(full_lanes & earlier_lanes)] = i;
    partial += __popc(partial_lanes);
    full += __popc(full_lanes);
  }
  for (int i = partial + lane; i < blocks; i += 32) indices[i] = 0;
  for (int i = full + lane; i < blocks; i += 32) full_indices[i] = 0;
  if (lane != 0) return;
  lists.counts[line] = partial;
  lists.full_counts[line] = full;
}

// A line whose tiles that are not empty form one run, with the full ones as a run inside it.
struct Runs {
  int begin;
  int partial;
  int full_begin;
  int full;

  __device__ int partial_index(int i) const {
    return i >= partial ? 0 : begin + i < full_begin ? begin + i : begin + i + full;
  }
  __device__ int full_index(int i) const { return i < full ? full_begin + i : 0; }
};

// Spans only move forward, so those of a line's first and last position give both the union and
// the intersection of them all.
template <typename Mask>
__device__ Runs find_runs(const Mask& mask, Side side, int index, int block) {
  const auto span_of = [&](int position) -> masks::Span {
    const masks::Span span = side == Side::kRows ? mask.keys(position) : mask.queries(position);
    return {max(span.first, 0), min(span.last, mask.seq - 1)};
  };
  const masks::Span own = positions(index, mask.seq, block);
  const masks::Span earliest = span_of(own.first);
  const masks::Span latest = span_of(own.last);
  const int begin = earliest.first / block;
  const int end = latest.last / block + 1;
  const int full_begin = (latest.first + block - 1) / block;
  const int full_end = (earliest.last + 1) / block;
  const bool padded = mask.seq - own.first < block;
  const int full = mask.solid() && !padded ? max(full_end - full_begin, 0) : 0;
  return {begin, end - begin - full, full_begin, full};
}

template <int kWidth>
__device__ void write_runs(const Runs& runs, int* indices, int* full_indices, int blocks) {
  using Indices = Pack<int, kWidth>;
  for (int pack = threadIdx.x; pack < blocks / kWidth; pack += blockDim.x) {
    Indices partial;
    Indices full;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      partial.at[i] = runs.partial_index(pack * kWidth + i);
      full.at[i] = runs.full_index(pack * kWidth + i);
    }
    reinterpret_cast<Indices*>(indices)[pack] = partial;
    reinterpret_cast<Indices*>(full_indices)[pack] = full;
  }
}

// The threads along x write one line, and there is one side for each blockIdx.y. Nothing is read.
template <typename Mask>
__global__ void __launch_bounds__(256)
    list_closed_form(int* kv_counts, int* kv_indices, int* full_kv_counts, int* full_kv_indices,
                     int* q_counts, int* q_indices, int* full_q_counts, int* full_q_indices,
                     int lines, int seq, int block, int window, int prefix, int dilation,
                     int doc_length) {
  const Mask mask{masks::Parameters{seq, window, prefix, dilation, doc_length}};
  const unsigned line = blockIdx.x * blockDim.y + threadIdx.y;
  if (line >= lines) return;
  const Side side = blockIdx.y == 0 ? Side::kRows : Side::kColumns;
  const Lists lists = side == Side::kRows
                          ? Lists{kv_counts, kv_indices, full_kv_counts, full_kv_indices}
                          : Lists{q_counts, q_indices, full_q_counts, full_q_indices};
  const int blocks = count_blocks(seq, block);
  const Runs runs = find_runs(mask, side, line % blocks, block);
  const long long start = static_cast<long long>(line) * blocks;
  if (blocks % 4 == 0) {
    write_runs<4>(runs, lists.indices + start, lists.full_indices + start, blocks);
  } else {
    write_runs<1>(runs, lists.indices + start, lists.full_indices + start, blocks);
  }
  if (threadIdx.x != 0) return;
  lists.counts[line] = runs.partial;
  lists.full_counts[line] = runs.full;
}
