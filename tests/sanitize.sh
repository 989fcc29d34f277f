#!/usr/bin/env bash
# Builds everything again and runs the tests, first under AddressSanitizer and UBSan and then under
# ThreadSanitizer. It needs the packages that tests/run.sh installs.
#
#   tests/sanitize.sh [address|thread] [CTEST_OPTION...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

sanitizers=(address thread)
if [[ ${1:-} == address || ${1:-} == thread ]]; then
  sanitizers=("$1")
  shift
fi
declare -A flags=([address]='-fsanitize=address,undefined -fno-sanitize-recover=all'
  [thread]='-fsanitize=thread -U__SANITIZE_THREAD__')
# The second build is file by file, which shows an include that a file lacks.
declare -A unity=([address]=ON [thread]=OFF)

for sanitizer in "${sanitizers[@]}"; do
  build=$PWD/build/sanitize-$sanitizer
  rm -rf "$build/reports" && mkdir -p "$build/reports"
  cc -c -o "$build/options.o" "-DREPORTS=\"$build/reports/race\"" tests/sanitizer_options.c
  # Protobuf's headers must agree with its library on NDEBUG.
  cmake -S . -B "$build" -G Ninja -DGPUBENCH_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG='-g1 -DNDEBUG' \
    -DCMAKE_CXX_FLAGS="${flags[$sanitizer]}" -DCMAKE_EXE_LINKER_FLAGS="$build/options.o" \
    -DCMAKE_UNITY_BUILD="${unity[$sanitizer]}"
  cmake --build "$build" --parallel "$(nproc)"
  # Frames are several times as large, and the deepest expression that a suite may have needs them.
  ulimit -s 65536
  failed=0
  # An interpreter cannot load a library that is built with a sanitizer, and a sanitizer has a malloc of its own.
  ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    --exclude-regex 'HeapLayout|Python(Hosts|Gpu|Native|Frameworks|Variants)?\.|python\.(compat|docs|slurm|gate_property|live|package)' "$@" || failed=1
  # A race in a daemon need not fail its test.
  if grep --recursive --no-filename '' "$build/reports" || ((failed)); then exit 1; fi
done
