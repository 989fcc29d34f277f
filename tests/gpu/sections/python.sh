# shellcheck shell=bash
# The examples and the catalog's PyTorch variants are right, JAX is waited for, and an edit gets its verdict.

example() {
  measure "$1" "$(dirname "$(type -P gpubench)")/../share/gpubench/examples/$1" --check-only
  expect_variants "$1" "$1's example"
}

# expect_verdict CHECK VARIANT VERDICT: of that copy's time, in against.csv.
expect_verdict() {
  local actual result=FAILED
  actual=$(verdicts against | awk -v name="copy/$2/" 'index($1, name) == 1 { print $2 }')
  [[ $actual != "$3" ]] || result=passed
  row "$result" "$1" "${actual:-no verdict} (expected: $3)"
}

if has_module jax; then
  example pallas
  measure jax python copy --variant cuda,jax
  expect_text "JAX is on the wall timer" jax.json TIMER_WALL
  # Without the wait, it would read as its dispatch alone.
  expect_between "JAX's copy over CUDA's" "$(over_cuda jax jax)" 0.9 5 times
fi

if has_pytorch && has_module triton; then
  example triton
  if has_module helion; then example helion; fi

  measure small builtin --variant pytorch --check-only --size small
  expect_variants small "small shapes"
  measure full builtin --tag pytorch --check-only --size full --max-shapes 2
  expect_variants full "full shapes"

  cp -R "$GPU_TEST_DIR/suites/python" edited
  measure before ./edited copy --variant triton,planted
  sed -i 's/^PASSES = 1$/PASSES = 2/' edited/copies.py
  measure against ./edited copy --variant triton,planted --against latest --threshold 5%
  expect_verdict "a planted slowdown" planted regressed
  expect_verdict "an unchanged kernel beside it" triton unchanged
fi
