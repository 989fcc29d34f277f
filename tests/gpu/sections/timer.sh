# shellcheck shell=bash
# The kernel timer reads what is known by other means, on any stream and for any framework.

for mode in cold warm; do
  measure "$mode" basics spin --variant short,long --timer kernel --mode "$mode"
  # Unlike events, it adds no more than a kernel's own start and end.
  expect_between "$mode: a spin of 50 us" "$(microseconds "$mode" spin/short)" 48.9 52 us
  expect_between "$mode: a spin of 1000 us" "$(microseconds "$mode" spin/long)" 998.9 1003 us
done

measure streams launches stream --timer kernel
for variant in given legacy waits aside; do
  expect_between "the launcher \"$variant\" of 200 us" "$(microseconds streams "stream/$variant")" 198.9 202 us
done
expect_between "two of those in turn" "$(microseconds streams stream/both)" 398 415 us
expect_between "and their kernel's own time" \
  "$(calculate 'a * b' "$(metric streams stream/both kernel:spin_200us)" 1e6)" 397.8 404 us

# Each round loads the variants' modules again, after which some releases of CUPTI mix up names.
measure names basics pair --timer kernel
for variant in first second; do
  expect_between "the kernel of 50 us in the variant \"$variant\"" \
    "$(calculate 'a * b' "$(metric names "pair/$variant" kernel:spin_50us)" 1e6)" 48.9 52 us
done

if has_pytorch && has_module triton; then
  measure python python copy --variant cuda,triton,pytorch --timer kernel
  expect_between "Triton's copy over CUDA's" "$(over_cuda python triton)" 0.95 1.05 times
  expect_between "PyTorch's copy over CUDA's" "$(over_cuda python pytorch)" 0.9 1.15 times
fi
if has_module jax; then
  measure jax python copy --variant cuda,jax --timer kernel
  expect_between "JAX's copy over CUDA's" "$(over_cuda jax jax)" 0.9 1.15 times
fi

# nsight_microseconds STEPS: the hash kernel's duration by Nsight Compute, with the caches flushed.
nsight_microseconds() {
  gpubench profile --suite "$GPU_TEST_DIR/suites/work" hash --axis "steps=$1" --device "$GPU_TEST_DEVICE" |
    tee "nsight-$1.txt" | awk '$1 == "Duration" { gsub(",", "", $3); print $3 * ($2 ~ /^n/ ? 1e-3 : $2 ~ /^m/ ? 1e3 : 1) }'
}

measure hash work hash --axis steps=100,700,7000 --timer kernel --precision 0.5%
if has_tool ncu; then
  for steps in 100 700 7000; do
    theirs=$(nsight_microseconds "$steps")
    margin=$(calculate '(a * 0.02 > b ? a * 0.02 : b)' "${theirs:-0}" 0.05)
    expect_between "a hash of $steps steps, less Nsight Compute's ${theirs:-nothing} us" \
      "$(calculate 'a - b' "$(best hash '.*' "steps=$steps" time | awk '{ print $1 * 1e6 }')" "$theirs")" "-$margin" "$margin" us
  done
fi
