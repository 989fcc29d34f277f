#!/usr/bin/env bash
# Packs the programs, their files and libraries, and the GPU tests into one archive that runs from
# wherever it is unpacked. The host needs glibc and libstdc++ no older than this machine's.
#
#   deploy/archive.sh [BUILD_FOLDER [ARCHIVE]]      default: build, and gpubench.tar.gz in it
set -euo pipefail

readonly max_bytes=40000000
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${1:-$source_dir/build}
archive=${2:-$build/gpubench.tar.gz}

fail() {
  echo "archive.sh: $1" >&2
  exit 1
}

command -v patchelf >/dev/null || "$source_dir/deploy/packages.sh" patchelf
[[ -f $build/CMakeCache.txt ]] || cmake -S "$source_dir" -B "$build" -G Ninja
cmake --build "$build" --parallel "$(nproc)" --target gpubench gpubenchd gpubench-worker

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/gpubench
cmake --install "$build" --prefix "$stage" --strip >/dev/null
[[ -d $stage/share/gpubench/cuda ]] ||
  echo "archive.sh: this build has no cuda device. For one, configure it with the CUDA Toolkit." >&2
mkdir -p "$stage/lib/gpubench" "$stage/tests"
cp -R "$source_dir/tests/gpu" "$stage/tests/"

# The host's own C and C++ runtimes stay, since its driver and users' code are built against them.
# NVIDIA's libraries are loaded at run time, and so are not listed.
needed=$(ldd "$stage"/bin/*)
while read -r name arrow path _; do
  [[ $arrow == "=>" && ! -e $stage/lib/gpubench/$name ]] || continue
  case $name in
    libc.so* | libm.so* | libdl.so* | libpthread.so* | librt.so* | libresolv.so*) continue ;;
    libstdc++.so* | libgcc_s.so*) continue ;;
  esac
  [[ -f $path ]] || fail "$name is not installed. Install it, and build again."
  install -m 644 "$path" "$stage/lib/gpubench/$name"
  # A program's RUNPATH serves only its direct dependencies.
  patchelf --set-rpath "\$ORIGIN" "$stage/lib/gpubench/$name"
done <<<"$needed"

tar -C "$scratch" --owner=0 --group=0 --sort=name -czf "$scratch/archive" gpubench
bytes=$(stat -c %s "$scratch/archive")
((bytes < max_bytes)) ||
  fail "the archive would have $bytes bytes, and may have $max_bytes. Use a Release build."
mv "$scratch/archive" "$archive"
echo "$archive: $bytes bytes"
