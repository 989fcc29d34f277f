# shellcheck shell=bash
# Each way to launch works on a real driver, and each that cannot be timed is refused.

measure cold launches
expect_status "64 KiB of dynamic shared memory" cold scale/shared ok
if [[ $(status cold scale/cluster) == skipped ]] && grep -F ,scale/cluster, cold.csv | grep -q sm_90; then
  row skipped "clusters" "this GPU has none"
else
  expect_status "clusters" cold scale/cluster ok
fi
if [[ $(status cold arguments/tensor_map) == skipped ]] && grep -F ,arguments/tensor_map, cold.csv | grep -q sm_90; then
  row skipped "a tensor map" "this GPU has none"
else
  expect_status "a tensor map" cold arguments/tensor_map ok
fi
expect_status "a struct" cold arguments/struct ok
expect_status "a __constant__ struct" cold arguments/constant ok
expect_status "a cooperative launch" cold arguments/cooperative ok
expect_status "converted buffers" cold arguments/converted ok
expect_status "a __constant__ symbol" cold scale/symbol ok
expect_status "a launcher's __constant__ symbol" cold scale/launcher ok
expect_status "one wrong element" cold scale/wrong wrong_result 777
expect_status "one argument too few" cold scale/short compile_error "takes 2 parameters"
expect_between "a launcher's 200 us on the given stream" "$(microseconds cold stream/given)" 198.9 215 us
expect_between "a launcher's 200 us on the default stream" "$(microseconds cold stream/legacy)" 198.9 225 us
expect_between "a launcher's 200 us, by the wall timer" "$(microseconds cold stream/wall)" 198.9 260 us
if grep -F ,stream/waits, cold.csv | grep -q 'timer = ""wall""'; then result=passed; else result=FAILED; fi
row "$result" "a launcher that waits is told of the wall timer" "$(status cold stream/waits)"
expect_status "a stream that is not joined" cold stream/aside wrong_result "a stream of its own"

measure warm launches stream,arguments --mode warm
expect_status "warm: a cooperative launch" warm arguments/cooperative ok
expect_between "warm: 200 us on the given stream" "$(microseconds warm stream/given)" 198.9 210 us
expect_status "warm: the default stream" warm stream/legacy skipped "cannot capture"
expect_status "warm: both streams" warm stream/both skipped "cannot capture"
