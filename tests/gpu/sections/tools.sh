# shellcheck shell=bash
# Each sanitizer finds a flaw that the check cannot, and a profile comes back whole.

if has_tool compute-sanitizer; then
  for tool in memcheck initcheck racecheck synccheck; do
    measure "$tool" tools --sanitizer "$tool" --variant "plain,$tool"
    expect_status "$tool passes a sound kernel" "$tool" twice/plain ok
    expect_text "$tool finds its flaw" "$tool.csv" "It fails under $tool"
    expect_text "$tool names the line" "$tool.csv" 'tools\.cu:[0-9]+'
  done
  expect_status "a finding is a wrong result" memcheck twice/memcheck wrong_result
  measure fault basics fault --sanitize
  expect_status "a fault stays a crash" fault fault/a_bad crashed
  expect_text "and memcheck names its line" fault.csv 'basics\.cu:[0-9]+'
fi

if has_tool ncu; then
  gpubench profile --suite "$GPU_TEST_DIR/suites/basics" copy/packed/mib=256 --device "$GPU_TEST_DEVICE" >profile.txt
  expect_text "a profile is printed" profile.txt 'DRAM Throughput'
  ncu --import profile.ncu-rep --page raw --csv --metrics launch__grid_size >profile.csv
  expect_between "kernels in its report" "$(tail -n +3 profile.csv | wc -l)" 1 1 launch
  expect_text "that one is the case's" profile.csv 'copy_packed.*65,?536'
fi
