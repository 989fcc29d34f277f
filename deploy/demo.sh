#!/usr/bin/env bash
# Commits a kernel, edits it, and times the edit against the commit: on a GPU if there is one, else on
# the cpu device.
# It first installs what is missing and builds, unless GPUBENCH_BIN names a folder with the programs.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -z ${GPUBENCH_BIN:-} ]]; then
  "$checkout/deploy/setup.sh"
fi
bin=$(cd "${GPUBENCH_BIN:-${GPUBENCH_BUILD:-$checkout/build}/bin}" && pwd)

# A daemon of the demo's own, so that it neither sees nor disturbs the user's runs.
scratch=$(mktemp -d)
export PATH="$bin:$PATH:$bin/../toolchain/bin" GPUBENCH_HOME="$scratch/home" GPUBENCH_SERVER=local
trap 'gpubench stop; rm -rf "$scratch"' EXIT
# Likewise a repository of its own, without the user's identity, hooks or signing.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_CONFIG_GLOBAL="$scratch/gitconfig" GIT_CONFIG_NOSYSTEM=1
printf '[user]\nname = demo\nemail = demo@example.invalid\n' >"$GIT_CONFIG_GLOBAL"
mkdir "$scratch/demo"
cd "$scratch/demo"

step() {
  printf '\n$ %s\n' "$*"
  "$@"
}

cat >gpubench.toml <<'TOML'
[kernel.polynomial]
source = "polynomial.cu"
axes = { n = [1048576, 16777216] }
small = { n = [1024, 4096] }
args = [
  { name = "x", type = "f32", shape = ["n"], init = { min = 0.5, max = 0.9 } },
  { name = "y", type = "f32", shape = ["n"], role = "out" },
  { name = "n", type = "i32", value = "n" },
]
grid = ["cdiv(n, 256)"]
block = [256]
reference = "exact"
tolerance = { rtol = 1e-4, atol = 0 }

[kernel.polynomial.variant.exact]
entry = "polynomial_exact"
timed = false

[kernel.polynomial.variant.series]
entry = "polynomial_series"
TOML

# Writes the kernels, with the given lines as the body of the one that is timed.
write_kernels() {
  cat >polynomial.cu <<CUDA
// y = 1 + x + x^2 + ... + x^63

__global__ void polynomial_exact(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = (1 - pow(double(x[i]), 64.0)) / (1 - double(x[i]));
}

__global__ void polynomial_series(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  $1
  y[i] = sum;
}
CUDA
}

write_kernels 'for (int k = 0; k < 64; ++k) sum += powf(x[i], float(k));'
step cat polynomial.cu
step git init --quiet --initial-branch main
step git add .
step git commit --quiet --message Polynomial
step gpubench run

printf "\nNow the edit: Horner's rule, with one multiply-add in place of each powf.\n"
write_kernels 'for (int k = 0; k < 64; ++k) sum = sum * x[i] + 1;'
step git --no-pager diff --unified=0

printf "\nBoth versions are built and checked, and then take turns on the device.\n"
step gpubench run --against git:HEAD --gate
echo
