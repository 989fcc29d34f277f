#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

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

constexpr std::string_view kStarterPython =
    R"py("""`gpubench run -s bench.py` checks and times each variant below at each point of the axes."""

# What goes to the daemon. Without this key, all that git does not ignore.
# /// gpubench
# files = ["*.py"]
# ///

import gpubench as gb
import torch


# It makes the arguments, untimed. `small` replaces the axes on the cpu device.
@gb.kernel(axes={"rows": [4096], "cols": [1024, 4096]}, small={"rows": [64]})
def softmax(rows, cols, device):
    return (torch.randn(rows, cols, device=device),)


# Every other variant must give this one's result, or it gets no time.
@softmax.reference
def eager(x):
    return torch.softmax(x, -1)


# An axis of this variant alone: each value is a case of its own.
@softmax.variant(axes={"parts": [1, 4]})
def by_hand(x, parts):
    exponentials = [(part - part.amax(-1, keepdim=True)).exp() for part in x.chunk(parts)]
    return torch.cat([part / part.sum(-1, keepdim=True) for part in exponentials])
)py";

struct InitOptions {
  std::filesystem::path folder;
  bool python = false;
};

ExitCode Init(const InitOptions& options) {
  const std::filesystem::path& folder = options.folder;
  std::vector<std::pair<std::filesystem::path, std::string_view>> files = {
      {folder / kSuiteFile, kStarterSuite}, {folder / "row_sum.cu", kStarterKernels}};
  if (options.python) files = {{folder / "bench.py", kStarterPython}};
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
      "Wrote {0}{1}. Next{2}:\n"
      "  gpubench run{3}                    check and time the kernels\n"
      "  gpubench run{3} --against latest   after an edit to {4}, see what it changed\n",
      Printable(files[0].first.string()),
      options.python ? "" : " and " + Printable(files[1].first.string()),
      folder.empty() ? "" : ", in that folder", options.python ? " -s bench.py" : "",
      files.back().first.filename().string()));
  return ExitCode::kDone;
}

}  // namespace

Subcommand InitCommand() {
  const auto options = std::make_shared<InitOptions>();
  const Flag where = {"DIR", "", "Where, created if need be (default: here)",
                      [options](const std::string& path) { options->folder = path; }};
  const Flag python = {"--python", "", "Write bench.py, in PyTorch",
                       [options](const std::string&) { options->python = true; }};
  return {.name = "init",
          .summary = "Write a small suite that works, to start from",
          .examples = {"gpubench init", "gpubench init bench && gpubench run -s bench",
                       "gpubench init --python && gpubench run -s bench.py"},
          .groups = {{"Options", {where, python}}},
          .execute = [options](const std::string&) { return Init(*options); },
          .calls_daemon = false};
}

}  // namespace gpubench::client
