#include <array>
#include <filesystem>
#include <memory>
#include <utility>

#include "client/checkout/suite.h"
#include "client/commands/output.h"
#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::client {
namespace {

constexpr std::string_view kStarterKernels =
    R"(// Sums each row of a matrix. x is read once, so memory is the limit.

// One thread a row: easy to trust, so it serves as the reference. It is slow on a GPU, because
// neighbouring threads read addresses that lie a whole row apart.
__global__ void row_sum_naive(const float* x, float* sums, int rows, int cols) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[row * cols + col];
  sums[row] = sum;
}

// One warp a row: its lanes read neighbouring 16-byte pieces, then add up their partial sums.
__global__ void row_sum_warp(const float* x, float* sums, int rows, int cols) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;
  const float4* pieces = reinterpret_cast<const float4*>(x + row * cols);
  float sum = 0;
  for (int i = lane; i < cols / 4; i += 32) {
    const float4 piece = pieces[i];
    sum += (piece.x + piece.y) + (piece.z + piece.w);
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (lane == 0) sums[row] = sum;
}
)";

constexpr std::string_view kStarterSuite =
    R"toml(# `gpubench run` checks and times each variant below at each point of the axes.

# What goes to the daemon: here, .cu and .cuh files. Without this key, all that git does not ignore.
files = ["*.cu*"]

[kernel.row_sum]
source = "row_sum.cu"
axes = { rows = [4096], cols = [1024, 8192] }
# These replace the axes on the cpu device, and under --size small.
small = { rows = [8], cols = [16384, 65536] }
# The kernels' parameters, in order. Inputs get seeded random values, and outputs are checked.
args = [
  { name = "x", type = "f32", shape = ["rows", "cols"], init = "uniform" },
  { name = "sums", type = "f32", shape = ["rows"], role = "out" },
  { name = "rows", type = "i32", value = "rows" },
  { name = "cols", type = "i32", value = "cols" },
]
# What one launch has to read and write. It turns time into bandwidth.
bytes = "4 * rows * (cols + 1)"
# Every other variant must give this one's output, or it gets no time.
reference = "naive"
# Long sums round differently in each order of adding.
tolerance = { rtol = 1e-4, atol = 1e-2 }

[kernel.row_sum.variant.naive]
entry = "row_sum_naive"
grid = ["cdiv(rows, 32)"]
block = [32]

[kernel.row_sum.variant.warp]
entry = "row_sum_warp"
where = "cols % 4 == 0"
# An axis of this variant alone: each value is a case of its own.
axes = { warps = [2, 8] }
grid = ["cdiv(rows, warps)"]
block = ["32 * warps"]
)toml";

ExitCode Init(const std::filesystem::path& folder) {
  const std::array<std::pair<std::filesystem::path, std::string_view>, 2> files = {
      {{folder / kSuiteFile, kStarterSuite}, {folder / "row_sum.cu", kStarterKernels}}};
  for (const auto& [path, content] : files) {
    if (std::filesystem::exists(std::filesystem::symlink_status(path))) {
      throw Invalid(
          "{} already exists, so nothing was written. Name another folder: `gpubench "
          "init DIR`.",
          path.string());
    }
  }
  try {
    for (const auto& [path, content] : files) WriteFile(path, content);
  } catch (const Error& error) {
    throw Invalid("{}. Name a folder that you can write.", error.what());
  }
  Print(fmt::format(
      "Wrote {} and {}. Next{}:\n"
      "  gpubench run                    check and time the kernels\n"
      "  gpubench run --against latest   after an edit to row_sum.cu, see what it changed\n",
      Printable(files[0].first.string()), Printable(files[1].first.string()),
      folder.empty() ? "" : ", in that folder"));
  return ExitCode::kDone;
}

}  // namespace

Subcommand InitCommand() {
  const auto folder = std::make_shared<std::filesystem::path>();
  const Flag where = {"DIR", "", "Where, created if need be (default: here)",
                      [folder](const std::string& path) { *folder = path; }};
  return {.name = "init",
          .summary = "Write a small suite that works, to start from",
          .examples = {"gpubench init", "gpubench init bench && gpubench run -s bench"},
          .groups = {{"Options", {where}}},
          .execute = [folder](const std::string&) { return Init(*folder); },
          .calls_daemon = false};
}

}  // namespace gpubench::client
