// Which part of a product a block computes.
#pragma once

__host__ __device__ constexpr int cdiv(int a, int b) { return (a + b - 1) / b; }

// A tile of c. Its rows from `end_row` on lie outside c, or belong to another group.
struct Work {
  int row;
  int col;
  int end_row;
  int group;
  // Which of how many shares of K it sums over.
  int part = 0;
  int parts = 1;
};

// The tiles of an m x n matrix. They are numbered down the columns of a band of rows, so that the
// blocks that run together cover a near square and find one another's loads in L2.
template <int kTileM, int kTileN>
struct DenseTiles {
  static constexpr int kBand = 2048 / kTileM;

  int m;
  int n;

  __host__ __device__ int count() const { return cdiv(m, kTileM) * cdiv(n, kTileN); }

  // False past the last tile.
  __host__ __device__ bool find(int index, Work& work) const {
    if (index >= count()) return false;
    const int in_band = kBand * cdiv(n, kTileN);
    const int top = index / in_band * kBand;
    const int left = cdiv(m, kTileM) - top;
    const int height = left < kBand ? left : kBand;
    index %= in_band;
    work = {(top + index % height) * kTileM, index / height * kTileN, m, 0};
    return true;
  }
};

// The tiles of one group of rows after another. Group g ends before row ends[g], and may be empty.
template <int kTileM, int kTileN>
struct GroupedTiles {
  const int* ends;
  int groups;
  int n;
  // Where the last search ended.
  int group = 0;
  int first_row = 0;
  int first_index = 0;

  // False past the last tile. No index may be less than the one before it.
  __host__ __device__ bool find(int index, Work& work) {
    for (; group < groups; ++group) {
      const int end = ends[group];
      const DenseTiles<kTileM, kTileN> tiles{end - first_row, n};
      if (tiles.find(index - first_index, work)) {
        work = {first_row + work.row, work.col, end, group};
        return true;
      }
      first_row = end;
      first_index += tiles.count();
    }
    return false;
  }
};

// Each tile of an m x n matrix, for one share of K after another.
template <int kTileM, int kTileN>
struct SplitTiles {
  DenseTiles<kTileM, kTileN> tiles;
  int parts;

  // False past the last tile.
  __host__ __device__ bool find(int index, Work& work) const {
    tiles.find(index % tiles.count(), work);
    work.part = index / tiles.count();
    work.parts = parts;
    return work.part < parts;
  }
};

// Steps along K, from `first` up to `end`.
struct Steps {
  int first;
  int end;
};

// One of `parts` shares of `steps`, which differ in length by at most one and may be empty.
__host__ __device__ constexpr Steps share_of(int steps, int part, int parts) {
  return {static_cast<int>(1LL * steps * part / parts),
          static_cast<int>(1LL * steps * (part + 1) / parts)};
}
