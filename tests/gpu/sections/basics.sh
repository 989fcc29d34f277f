# shellcheck shell=bash
# Times agree with what is known by other means, and a fault or a hang costs only its own case.

for mode in cold warm; do
  measure "$mode" basics spin,chase --mode "$mode"
  short=$(microseconds "$mode" spin/short)
  # The launch adds a few microseconds, and the spin may begin late in a tick of its timer.
  expect_between "$mode: a spin of 50 us" "$short" 48.9 60 us
  # A warm sample has 2 us of events, which 16 short spins share and a long one has alone.
  most=952
  [[ $mode == cold ]] || most=955
  expect_between "$mode: a spin of 1000 us, less that one" \
    "$(calculate 'a - b' "$(microseconds "$mode" spin/long)" "$short")" 948 "$most" us
done
# The spin and the events may read one timer, so the host's clock is the judge of that.
expect_between "a spin of 20 ms, by the host's clock" "$(microseconds cold spin/wall)" 19990 20100 us
expect_between "loads that fit in L2, cold over warm" \
  "$(calculate 'a / b' "$(microseconds cold chase/lines)" "$(microseconds warm chase/lines)")" 1.3 10 times

nvcc -o peak "$GPU_TEST_DIR/peak_bandwidth.cu" -lcuda
peak=$(./peak)
measure copy basics copy
share() { calculate 'a / b' "$(metric copy "copy/packed/mib=$1" bandwidth)" "$peak"; }
expect_between "cold copy of 16 MiB, over the memory's peak" "$(share 16)" 0.1 1 times
expect_between "cold copy of 256 MiB, over the memory's peak" "$(share 256)" 0.5 1 times

measure failing basics fault,hang
expect_status "a kernel that faults" failing fault/a_bad crashed "illegal address"
expect_between "the spin of 50 us after it" "$(microseconds failing fault/b_next)" 48.9 60 us
expect_status "a kernel that hangs" failing hang/a_bad timed_out
expect_between "the spin of 50 us after it" "$(microseconds failing hang/b_next)" 48.9 60 us
