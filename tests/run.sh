#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. None of them needs a GPU.
#
#   tests/run.sh [CTEST_OPTION...]      such as -L e2e, or -R Paired
set -euo pipefail

# shellcheck source=deploy/toolchain.sh
. "$(dirname "${BASH_SOURCE[0]}")/../deploy/toolchain.sh"
build_with -DGPUBENCH_TESTS=ON -DGPUBENCH_DAEMON=ON

# The oldest CUDA that gpubench serves: as PyTorch installs it, and its assembler; and the
# disassembler, which not every toolkit has. Where pip cannot get them, their tests are skipped, but CI fails.
if [[ -d $build/fake-cuda ]]; then
  {
    pip_install_into "$build/cuda-12.4" nvidia-cuda-nvrtc-cu12==12.4.127 nvidia-cuda-runtime-cu12==12.4.127 &&
      pip_install_into "$build/ptxas-12.4" nvidia-cuda-nvcc-cu12==12.4.131 &&
      pip_install_into "$build/nvdisasm" nvidia-cuda-nvdisasm==13.5.76
  } || [[ -z ${CI:-} ]]
fi
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
