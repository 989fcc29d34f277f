# shellcheck shell=bash
# No variant of the catalog goes outside its buffers at the awkward shapes.

has_tool compute-sanitizer || exit 0
# Most of the time goes into starting processes. Nothing is timed, so daemons may share the GPU.
shards=${GPU_TEST_SHARDS:-1}
for ((i = 1; i <= shards; ++i)); do
  (
    GPUBENCH_HOME=$(mktemp -d "$GPUBENCH_HOME.XXXX")
    export GPUBENCH_LOCK_DIR=$GPUBENCH_HOME
    trap 'gpubench stop >/dev/null 2>&1' EXIT
    measure "shard$i" builtin --sanitize --shard "$i/$shards"
    (($? < 2)) || row FAILED "shard $i runs to its end" "see its message above"
  ) &
done
wait
cat shard*.csv >all.csv
expect_variants all "under memcheck"
