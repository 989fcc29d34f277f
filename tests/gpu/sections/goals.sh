# shellcheck shell=bash
# The goals of docs/catalog.md that need no PyTorch, each as a ratio of the best variant and its peer.

time_kernel copy --axis n=268435456 --variant packed,memcpy
copy=$(best copy packed "" bandwidth)
expect_goal "copy over cudaMemcpy" "$copy" "$(best copy memcpy "" bandwidth)" 0.98 B/s

for kernel in softmax layer_norm layer_norm-bwd rms_norm rms_norm-bwd welford cross_entropy kl_div jsd; do
  wide=$(shapes "$kernel" | awk -F'[=,]' '$1 == "cols" && $2 > 4096')
  [[ -n $wide ]] || row FAILED "$kernel over copy" "it has no rows over 4096"
  time_kernel "$kernel" --axis "cols=$(cut -d, -f1 <<<"$wide" | cut -d= -f2 | uniq | paste -sd,)" \
    --variant '[!n]*' # All but naive, which still serves for the check.
  for shape in $wide; do
    expect_goal "$kernel/$shape over copy" "$(best "$kernel" '.*' "$shape" bandwidth)" "$copy" 0.95 B/s
  done
done

time_kernel gemm --axis m=4096 --axis n=4096 --axis k=4096 --axis dtype=bf16,f16 --variant mma,wgmma,cublas
for shape in dtype=bf16 dtype=f16; do
  expect_goal "gemm/$shape at 4096^3 over cuBLAS" \
    "$(best gemm 'mma|wgmma' "$shape" flops)" "$(best gemm cublas "$shape" flops)" 1.05 FLOP/s
done

time_kernel split_k
for shape in $(shapes split_k); do
  expect_goal "split_k/$shape over cuBLAS" "$(best split_k '(tma_)?(unsplit|two_pass)|atomic|serial' "$shape" flops)" \
    "$(best split_k cublas "$shape" flops)" 1 FLOP/s
done
slowest=$(results split_k | awk -F'\t' '$1 !~ "/cublas/" && $3 == "compile_time" { print $4 }' | sort -g | tail -n 1)
expect_goal "2 s over split_k's slowest compilation" 2 "${slowest:-skipped}" 1 s

time_kernel block_mask --axis batch=1 --axis heads=1 --axis seq=1048576 --axis mask=causal \
  --variant tiled,closed_form
for variant in tiled closed_form; do
  # Four counts and four lists of indices, in i32, for each of 8192 lines of blocks.
  expect_goal "outputs over $variant's memory at 2^20 tokens" $((4 * 4 * 8192 * (1 + 8192))) \
    "$(best block_mask "$variant" "" memory)" 1 B
done
