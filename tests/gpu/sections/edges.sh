# shellcheck shell=bash
# What neither the catalog's small shapes nor its round full ones reach.

# check WHAT KERNEL AXIS=VALUE...
check() {
  local what=$1 kernel=$2 axis axes=()
  shift 2
  for axis; do axes+=(--axis "$axis"); done
  measure "$kernel-${what// /-}" builtin "$kernel" --check-only --size full "${axes[@]}"
  expect_variants "$kernel-${what// /-}" "$what"
}

check TF32 gemm m=1024 n=1024 k=1024 dtype=f32
# Partial tiles, with enough of k or of keys to go round the ring of stages.
check "ragged tiles" gemm m=1,277 n=264 k=520
check "ragged tiles" gemm_mixed m=1,257 n=144 k=840
check "ragged tiles" flash_attention batch=1 heads=2 seq=129,389
check "over 2^31 elements" cross_entropy rows=16385 cols=131072 dtype=bf16
# A team of two blocks and one of four, with more rows than a warp holds statistics for.
check "ragged teams" layer_norm-bwd rows=2203 cols=8200,24584
check "ragged teams" rms_norm-bwd rows=2203 cols=8200,24584
