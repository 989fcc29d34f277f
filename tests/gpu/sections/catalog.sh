# shellcheck shell=bash
# Every variant of the catalog agrees with its reference: at the awkward shapes, and at full size.

measure small builtin --check-only --size small
expect_variants small "small shapes"
# The first and the last are among these.
measure full builtin --check-only --size full --max-shapes 4
expect_variants full "full shapes"
