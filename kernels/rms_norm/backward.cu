// The gradients of RMS normalisation, from the rstd that the forward pass saved. With n = x * rstd
// and g = dy * weight:
//
//   dx = (g - n * mean(g * n)) * rstd      along each row
//   dweight = sum(dy * n)                  down each column
//
// x and dy are read and dx is written, for about ten operations, so memory is the limit if the
// rows' sums and the columns' come from one reading.
#include "common/column_sums.cuh"
#include "common/norm_backward.cuh"
#include "common/reduce.cuh"
#include "common/row.cuh"

// The definition: one thread a row, in double.
template <typename T>
__global__ void rms_norm_dx_naive(const T* x, const T* dy, const T* weight, const float* rstds,
                                  T* dx, int rows, int cols) {
  const long long row = grid_thread();
  if (row >= rows) return;
  x = row_of(x, row, cols);
  dy = row_of(dy, row, cols);
  dx = row_of(dx, row, cols);
  const double rstd = rstds[row];
  const auto n = [&](int i) { return float(x[i]) * rstd; };
  const auto g = [&](int i) { return double(float(dy[i])) * float(weight[i]); };
  double sum_gn = 0;
  for (int i = 0; i < cols; ++i) sum_gn += g(i) * n(i);
  for (int i = 0; i < cols; ++i) dx[i] = T((g(i) - n(i) * sum_gn / cols) * rstd);
}

// And one thread a column.
template <typename T>
__global__ void rms_norm_dweight_naive(const T* x, const T* dy, const float* rstds, T* dweight,
                                       int rows, int cols) {
  const long long col = grid_thread();
  if (col >= cols) return;
  double sum = 0;
  for (int row = 0; row < rows; ++row) {
    const double n = float(row_of(x, row, cols)[col]) * double(rstds[row]);
    sum += float(row_of(dy, row, cols)[col]) * n;
  }
  dweight[col] = T(sum);
}

// As many blocks as fit on the device take the rows in turn, holding x and dy in registers.
// `partial` is [blocks][cols]: each block's share of dweight.
template <typename T, int kWidth, int kPacks>
__global__ void __launch_bounds__(1024, 1)
    rms_norm_backward_fused(const T* __restrict__ x, const T* __restrict__ dy,
                            const T* __restrict__ weight, const float* __restrict__ rstds,
                            T* __restrict__ dx, float* __restrict__ partial, int rows, int cols) {
  using Values = Floats<kWidth>;
  let_next_launch_start();
  extern __shared__ float shared[];
  const ColumnSums<kWidth> dweight(shared, cols);

  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    const HeldRow<T, kWidth, kPacks> x_row(row_of(x, row, cols), cols);
    const HeldRow<T, kWidth, kPacks> dy_row(row_of(dy, row, cols), cols);
    const float rstd = rstds[row];

    float sum_gn = 0;
    const auto add = [&](int pack, Values xs, Values dys) {
      const Values w = load_pack<kWidth>(weight, pack);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        const float dyn = dys[i] * (xs[i] * rstd);
        sum_gn += dyn * w[i];
        dweight.at(pack, i) += dyn;
      }
    };
    each_pack(add, x_row, dy_row);
    const float slope = __fdividef(block_sum(sum_gn), cols) * rstd;

    const auto write = [&](int pack, Values xs, Values dys) {
      const Values w = load_pack<kWidth>(weight, pack);
      Values result;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) result[i] = (dys[i] * w[i] - xs[i] * slope) * rstd;
      store_pack(row_of(dx, row, cols), pack, result);
    };
    each_pack(write, x_row, dy_row);
  }
  dweight.store(row_of(partial, blockIdx.x, cols));
}

template <typename T>
__global__ void rms_norm_backward_finish(const float* partial, T* __restrict__ dweight, int blocks,
                                         int cols) {
  add_partial_sums(partial, dweight, blocks, cols);
}
