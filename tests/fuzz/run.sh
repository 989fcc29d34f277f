#!/usr/bin/env bash
# Fuzzes the readers and the expression evaluator with libFuzzer, under ASan and UBSan. Its corpus and
# any input that fails stay in build-fuzz/.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]      default: 60 s for each folder of seeds/
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$here/../..
build=$checkout/build-fuzz
seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(ls "$here/seeds")

"$checkout/deploy/packages.sh" clang-22 libclang-rt-22-dev
cmake -S "$checkout" -B "$build" -G Ninja -DGPUBENCH_TESTS=ON -DGPUBENCH_CUDA=OFF \
  -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_SCAN_FOR_MODULES=OFF \
  -DCMAKE_CXX_FLAGS="-w -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
cmake --build "$build" --parallel "$(nproc)" --target fuzzer
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target"
  FUZZ_TARGET=$target "$build/test-bin/fuzzer" -max_total_time="$seconds" -timeout=20 -print_final_stats=1 \
    -artifact_prefix="$build/$target-" "$build/corpus/$target" "$here/seeds/$target"
done
