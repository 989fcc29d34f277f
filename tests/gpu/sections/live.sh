# shellcheck shell=bash
# The Python package: live objects in a user's own process, a Python file as a suite, and the tools on that.

figure() { awk -v name="$1" '$1 == name { print $2 }' live.txt; }

if has_pytorch && has_module triton; then
  PYTHONPATH=$(dirname "$(type -P gpubench)")/../lib/python:${PYTHONPATH:-} \
    timeout "$(seconds_left)" python3 -B "$GPU_TEST_DIR/suites/python/live.py" >live.txt
  expect_text "right and idle variants are told apart" live.txt '^statuses ok,ok,wrong_result$'
  expect_between "Triton's copy beside PyTorch's" "$(figure triton_speedup)" 0.8 1.25 times
  expect_text "the caller keeps their stream" live.txt '^keeps_stream True$'
  expect_between "do_bench over Triton's" "$(figure over_tritons)" 0.8 1.1 times
  expect_between "a function that waits for the GPU" "$(figure waits_ms)" 0.001 1 ms
  expect_text "a module's backward pass" live.txt '^backward True$'
  expect_text "a fault is named" live.txt '^fault .*(faulted|illegal)'

  gpubench init --python file >&2
  measure file ./file/bench.py --max-time 100ms
  expect_variants file "a Python file"
  if has_tool compute-sanitizer; then
    measure sanitized ./file/bench.py --sanitize --max-shapes 1
    expect_variants sanitized "under memcheck"
  fi
  if has_tool ncu; then
    timeout "$(seconds_left)" gpubench profile -s file/bench.py --device "$GPU_TEST_DEVICE" softmax/eager/cols=1024 >profile.txt
    expect_text "the profile of a Python case" profile.txt '[Ss]oft_?[Mm]ax.*\('
  fi
fi
