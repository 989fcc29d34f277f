# shellcheck shell=bash
# A search finds the tuning that is known to be best, and `run --tuned` then measures that alone.

timeout --foreground --signal INT "$(seconds_left)" gpubench tune --suite "$GPU_TEST_DIR/suites/tune" \
  --device "$GPU_TEST_DEVICE" --trials 40 --max-time 100ms --output header=tuned.h | tee search.txt >&2
expect_text "the winner has the least work" tuned.h '^#define VALLEY_A 11$'
expect_text "its gain is confirmed" search.txt 'Its gain on the incumbent.* is \+[0-9.]+%'
expect_text "a block that is too large is never tried" search.txt '40 ok\.'

measure tuned tune --tuned
expect_between "--tuned runs one case" "$(results tuned | cut -f1 | sort -u | wc -l)" 1 1 cases
