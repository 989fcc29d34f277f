# shellcheck shell=bash
# Every variant of the catalog agrees with its reference at full size.

# The first and the last shape are among these.
measure full builtin --check-only --size full --max-shapes 4
expect_variants full "full shapes"
