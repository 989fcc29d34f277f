#!/usr/bin/env bash
# Stands in for compute-sanitizer on the fake driver. It finds an error if the kernel $FLAWED runs,
# and notes its options and all that ran in $TOOL_LOG.
while [[ $1 == --* ]]; do
  echo "$1" >>"$TOOL_LOG"
  shift
done
echo "========= COMPUTE-SANITIZER"
if [[ -n ${TOOL_REFUSES:-} ]]; then
  echo "========= Error: $TOOL_REFUSES"
  exit 255
fi
FAKE_CUDA_TRACE=trace "$@"
cat trace >>"$TOOL_LOG"
grep -q "$FLAWED" trace || exit 0
printf '========= %s\n' "Invalid read" "    at $FLAWED" "" "A second finding"
exit 1
