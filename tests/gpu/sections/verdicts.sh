# shellcheck shell=bash
# Unchanged kernels get no false verdict, and 2% more work is found. This is a short count, of as many
# runs as there is time for. tests/bench/calibrate_gpu.py makes the full one.

readonly most_runs=${GPU_TEST_RUNS:-100}

# compare PERCENT RUN: measures that much work against the baseline, in a text that no cache has seen.
# Adds a line for each case to all.tsv.
compare() {
  { sed "s/kPercent = 100/kPercent = $1/" "$GPU_TEST_DIR/suites/work/work.cu" && echo "// $2"; } >work/work.cu
  measure "$1-$2" ./work hash,copy --against unedited
  verdicts "$1-$2" | sed "s/^/$1\t$2\t/" | grep . >>all.tsv || printf '%s\t%s\tall\tnone\n' "$1" "$2" >>all.tsv
}

cp -R "$GPU_TEST_DIR/suites/work" work
measure baseline ./work hash,copy && gpubench baseline set --suite work unedited || exit 1
longest=0
for ((run = 1; run <= most_runs && $(seconds_left) > 2 * longest; ++run)); do
  SECONDS=0
  compare 100 $run
  compare 102 $run
  longest=$((SECONDS > longest ? SECONDS : longest))
done
expect_true_verdicts all.tsv
