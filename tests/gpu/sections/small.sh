# shellcheck shell=bash
# Every variant of the catalog agrees with its reference at the small shapes, which are the awkward ones.

measure small builtin --check-only --size small
expect_variants small "small shapes"
