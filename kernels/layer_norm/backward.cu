// The gradients of layer normalisation, from the mean and rstd that the forward pass saved. With
// n = (x - mean) * rstd and g = dy * weight:
//
//   dx = (g - mean(g) - n * mean(g * n)) * rstd      along each row
//   dweight = sum(dy * n), dbias = sum(dy)           down each column
//
// x and dy are read and dx is written, for about fifteen operations, so memory is the limit if the
// rows' sums and the columns' come from one reading.
#include "common/column_sums.cuh"
#include "common/norm_backward.cuh"
#include "common/reduce.cuh"
#include "common/row.cuh"

// The definition: one thread a row, in double.
template <typename T>
__global__ void layer_norm_dx_naive(const T* x, const T* dy, const T* weight, const float* means,
                                    const float* rstds, T* dx, int rows, int cols) {
  const long long row = grid_thread();
  if (row >= rows) return;
  x = row_of(x, row, cols);
  dy = row_of(dy, row, cols);
  dx = row_of(dx, row, cols);
  const auto n = [&](int i) { return (float(x[i]) - double(means[row])) * rstds[row]; };
  const auto g = [&](int i) { return double(float(dy[i])) * float(weight[i]); };
  double sum_g = 0;
  double sum_gn = 0;
  for (int i = 0; i < cols; ++i) {
    sum_g += g(i);
    sum_gn += g(i) * n(i);
  }
  for (int i = 0; i < cols; ++i) dx[i] = T((g(i) - (sum_g + n(i) * sum_gn) / cols) * rstds[row]);
}

// And one thread a column.
template <typename T>
__global__ void layer_norm_dweight_naive(const T* x, const T* dy, const float* means,
                                         const float* rstds, T* dweight, T* dbias, int rows,
                                         int cols) {
  const long long col = grid_thread();
  if (col >= cols) return;
  double sum_dy = 0;
  double sum_dyn = 0;
  for (int row = 0; row < rows; ++row) {
    const double gradient = float(row_of(dy, row, cols)[col]);
    sum_dy += gradient;
    sum_dyn += gradient * (float(row_of(x, row, cols)[col]) - double(means[row])) * rstds[row];
  }
  dweight[col] = T(sum_dyn);
  dbias[col] = T(sum_dy);
}

// As many blocks as fit on the device take the rows in turn, holding x and dy in registers.
// `partial` is [2][blocks][cols]: each block's share of dweight, and then of dbias.
template <typename T, int kWidth, int kPacks>
__global__ void __launch_bounds__(1024, 1)
    layer_norm_backward_fused(const T* __restrict__ x, const T* __restrict__ dy,
                              const T* __restrict__ weight, const float* __restrict__ means,
                              const float* __restrict__ rstds, T* __restrict__ dx,
                              float* __restrict__ partial, int rows, int cols) {
  using Values = Floats<kWidth>;
  let_next_launch_start();
  extern __shared__ float shared[];
  const ColumnSums<kWidth> dweight(shared, cols);
  const ColumnSums<kWidth> dbias(shared + ColumnSums<kWidth>::size(cols), cols);

  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    const HeldRow<T, kWidth, kPacks> x_row(row_of(x, row, cols), cols);
    const HeldRow<T, kWidth, kPacks> dy_row(row_of(dy, row, cols), cols);
    const float mean = means[row];
    const float rstd = rstds[row];

    float sum_g = 0;
    float sum_gn = 0;
    const auto add = [&](int pack, Values xs, Values dys) {
      const Values w = load_pack<kWidth>(weight, pack);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        const float dyn = dys[i] * ((xs[i] - mean) * rstd);
        sum_g += dys[i] * w[i];
        sum_gn += dyn * w[i];
        dweight.at(pack, i) += dyn;
        dbias.at(pack, i) += dys[i];
      }
    };
    each_pack(add, x_row, dy_row);
    const float2 sums = block_sum(make_float2(sum_g, sum_gn));
    const float mean_g = __fdividef(sums.x, cols);
    const float slope = __fdividef(sums.y, cols) * rstd;

    const auto write = [&](int pack, Values xs, Values dys) {
      const Values w = load_pack<kWidth>(weight, pack);
      Values result;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        result[i] = (dys[i] * w[i] - mean_g - (xs[i] - mean) * slope) * rstd;
      }
      store_pack(row_of(dx, row, cols), pack, result);
    };
    each_pack(write, x_row, dy_row);
  }
  dweight.store(row_of(partial, blockIdx.x, cols));
  dbias.store(row_of(partial, gridDim.x + blockIdx.x, cols));
}

// The grid's two rows make dweight and dbias.
template <typename T>
__global__ void layer_norm_backward_finish(const float* partial, T* dweight, T* dbias, int blocks,
                                           int cols) {
  add_partial_sums(row_of(partial, blockIdx.y * blocks, cols), blockIdx.y == 0 ? dweight : dbias,
                   blocks, cols);
}
