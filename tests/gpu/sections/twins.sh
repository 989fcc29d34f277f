# shellcheck shell=bash
# A copy in Triton or PyTorch reads as its CUDA twin does, and a fault or a wait costs only its own case.

if has_pytorch && has_module triton; then
  for mode in cold warm; do
    measure "$mode" python copy --variant cuda,triton,pytorch --mode "$mode"
    expect_variants "$mode" "$mode"
    expect_between "$mode: Triton's copy over CUDA's" "$(over_cuda "$mode" triton)" 0.95 1.05 times
    expect_between "$mode: PyTorch's copy over CUDA's" "$(over_cuda "$mode" pytorch)" 0.9 1.15 times
  done

  measure failing python fault,waits
  expect_status "a Triton kernel that faults" failing fault/b_bad crashed
  expect_text "is told why" failing.csv 'illegal (address|memory access)'
  expect_status "the variant before it" failing fault/a_before ok
  expect_status "the variant after it" failing fault/c_next ok
  expect_status "a call of item() is told of the wall timer" failing waits/device timed_out 'timer = ""wall""'
  expect_status "and is timed by that" failing waits/wall ok
fi
