#!/usr/bin/env bash
# Writes a manylinux_2_28 wheel of all the programs into build/wheel. It needs micromamba, mamba or
# conda on PATH, and no root. It builds in build/conda.
set -euo pipefail

output=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/wheel
# Only conda-forge's libraries are built for a glibc that old.
export GPUBENCH_TOOLCHAIN=conda GPUBENCH_FETCH_CUDA=1 GPUBENCH_BUILD=${output%/*}/conda
# shellcheck source=deploy/toolchain.sh
. "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"
use_toolchain client daemon cuda wheel

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) "$python" -s -m pip wheel --verbose --no-deps \
  --no-build-isolation --wheel-dir "$scratch/built" --config-settings "build-dir=$build" \
  --config-settings "cmake.define.CUDAToolkit_ROOT=$toolchain" --config-settings cmake.define.GPUBENCH_CUDA=ON \
  --config-settings cmake.define.GPUBENCH_DAEMON=ON "$checkout"
"$python" -s -m auditwheel repair --lib-sdir /lib/gpubench --wheel-dir "$scratch/repaired" "$scratch"/built/*.whl
rm -rf "$output"
"$python" -s "$checkout/deploy/finish_wheel.py" "$scratch"/repaired/*.whl "$output"
