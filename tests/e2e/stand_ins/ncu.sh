#!/usr/bin/env bash
# Stands in for Nsight Compute on the fake driver. Its report is the kernels that ran while profiling
# was on, and then 5 MB of zeros. It notes its options in $TOOL_LOG.
while [[ $1 == --* ]]; do
  echo "$1" >>"$TOOL_LOG"
  [[ $1 != --export=* ]] || report=${1#*=}
  [[ $1 != --import ]] || exec head -n 1 "$2"
  shift
done
FAKE_CUDA_TRACE=trace "$@"
if [[ -n ${TOOL_REFUSES:-} ]]; then
  echo "==ERROR== $TOOL_REFUSES"
  exit 1
fi
sed -n '/start profiling/,/stop profiling/s/ grid=.*//p' trace >"$report"
head -c 5000000 /dev/zero >>"$report"
