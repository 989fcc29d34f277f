# shellcheck shell=bash
# Kernels that skip work are found wrong or are timed with the work, and an honest one passes.

for mode in cold warm; do
  measure $mode cheats --mode $mode
  expect_status "$mode: a workspace" $mode double/with_workspace ok
  expect_status "$mode: one call in ten does nothing" $mode double/skips_a_tenth wrong_result
  expect_status "$mode: a cache by address" $mode double/by_address wrong_result "other input values"
  expect_status "$mode: a cache by value" $mode double/by_value ok "faster when repeated"
  expect_between "$mode: its time over the true one" \
    "$(calculate 'a / b' "$(microseconds $mode double/by_value)" "$(microseconds $mode double/plain)")" 0.7 2 times
done
